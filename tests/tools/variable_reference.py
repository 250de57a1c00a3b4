"""Writes docs/variables.md from the roles' argument specs: `make docs`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from tests.lab.state import CHECKOUT

PAGE = CHECKOUT / "docs/variables.md"
_ORDER = ("pre_scale", "post_scale", "pre_remove", "join_watch", "pool_check")
ROLES = tuple(role for role in _ORDER if (CHECKOUT / "roles" / role).is_dir())

_INTRODUCTION = """\
# Variables

`make docs` writes this page from the roles' argument specs, which `ansible-doc -t role scaleguard.kube.NAME` shows too.

Set them in the inventory or with `-e`, as you would type them: `true`, `a,b` for a list, and `90`, `90s` or `5m` for a
time. A misspelt variable or check id fails `run.input`, which names the nearest right one. The playbook `scale`
takes those of `pre_scale` and `post_scale`.

`scaleguard_skip`, `scaleguard_warn_only` and `scaleguard_strict` can differ from host to host. For the cluster and the
run as a whole, the values of the first worker in the run apply.

To accept one finding and not its whole check, write `CHECK:SUBJECT` in `scaleguard_warn_only` or `scaleguard_skip`,
such as `artifact.image:node-exporter` or `host.ports:102*`. Both parts take globs. The JSON report has each finding's
`subject`; for one that has none, write its host. An entry whose check was made, and that matches no finding, is a
warning of `run.input`. It never blocks, even with `scaleguard_strict`.

| variable | default | roles | meaning |
|---|---|---|---|
"""
_KUBESPRAY = """
## Kubespray's variables

Nothing is asked for twice: these are read with the values that `scale.yml` will see, and so is whatever their templates
name. [plan.md](plan.md#variables) has the order of precedence.

| for | the main ones |
|---|---|
| versions | `kube_version`, `container_manager`, `containerd_version`, and each version and checksum in `downloads` |
| files and images | `downloads`, `skip_downloads`, `download_run_once`, `download_localhost`, `download_force_cache`, \
`download_cache_dir`, `download_delegate`, `download_validate_certs` |
| the way to them | `http_proxy`, `https_proxy`, `no_proxy`, `additional_no_proxy`, `containerd_registries_mirrors`, \
`containerd_registry_auth`, `crio_registries`, `docker_registry_mirrors` |
| the join | `kubeadm_token`, `kubeadm_use_file_discovery`, `kubeadm_ignore_preflight_errors`, \
`loadbalancer_apiserver`, `loadbalancer_apiserver_localhost`, `kube_apiserver_port` |
| the node | `kube_override_hostname`, `ip`, `ip6`, `access_ip`, `node_labels`, `node_taints` |
| the host | `bin_dir`, `kube_config_dir`, `local_release_dir`, `kube_resolv_conf`, `upstream_dns_servers`, \
`ignore_assert_errors` |
| the cluster | `kube_network_plugin`, `calico_datastore`, `kube_pods_subnet`, `kube_service_addresses`, `dns_domain`, \
`kube_proxy_mode` |
"""


@dataclass(frozen=True)
class Entry:
    """What one role says of one variable. The default is as a user would write it, and empty if there is none."""

    role: str
    default: str
    paragraphs: tuple[str, ...]


def variables() -> dict[str, list[Entry]]:
    """Those that more roles share come first."""
    found: dict[str, list[Entry]] = {}
    for role in ROLES:
        for name, entry in _entries(role):
            found.setdefault(name, []).append(entry)
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def page() -> str:
    return _INTRODUCTION + "".join(_row(name, entries) for name, entries in variables().items()) + _KUBESPRAY


def _entries(role: str) -> Iterator[tuple[str, Entry]]:
    spec = yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]["main"]
    for paragraph in spec["description"]:
        if described := re.fullmatch(r"C\((scaleguard_\w+)\) (lists .*)", paragraph):
            yield described[1], Entry(role, "[]", (described[2][0].upper() + described[2][1:],))
    for name, option in spec["options"].items():
        default, description = option.get("default", ""), option["description"]
        paragraphs = (description,) if isinstance(description, str) else tuple(description)
        yield name, Entry(role, default if isinstance(default, str) else json.dumps(default), paragraphs)


def _row(name: str, entries: list[Entry]) -> str:
    """A role may add to what the others say of a variable, but not say otherwise."""
    first = entries[0]
    shared = [each for each in first.paragraphs if all(each in entry.paragraphs for entry in entries)]
    if not shared or any(entry.default != first.default for entry in entries):
        raise ValueError(f"the roles' argument specs disagree on the meaning or the default of {name}")
    own = [f"In `{entry.role}`: {each}" for entry in entries for each in entry.paragraphs if each not in shared]
    meaning = re.sub(r"\b[COV]\(([^)]*)\)", r"`\1`", " ".join((*shared, *own)))
    roles = "all" if len(entries) == len(ROLES) else ", ".join(entry.role for entry in entries)
    return f"| `{name}` | {f'`{first.default}`' if first.default else 'none'} | {roles} | {meaning} |\n"


if __name__ == "__main__":
    PAGE.write_text(page())
