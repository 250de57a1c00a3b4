# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Where each file and image comes from when no mirror is set: kubespray's own addresses, with the user's versions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ....module_utils._core.errors import InputError
from ....module_utils._probes.artifacts.reference import Reference, parse_reference
from ..._ansible.templates import load_trusted
from ..._engine.inputs import Host, provides
from ..._plan.extras import extras_of
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.table import read_table
from ..._plan.kubespray.variables import HostVariables
from ..run import Run
from .plan import Plans

_ADDRESSES = ("_url", "_repo")
"""How the names of the variables end that a site points at its mirror."""

Pairs = Iterable[tuple[object, object]]
"""The site's value and upstream's."""


@dataclass(frozen=True)
class Origins:
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By the URL that the host asks."""
    repositories: Mapping[str, str] = field(default_factory=dict)
    """By the full name that the host pulls, without a tag."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """By digest, for the images that kubespray pulls by digest alone."""

    def is_mirror(self, registry: str) -> bool:
        return any(own.startswith(f"{registry}/") and own != theirs for own, theirs in self.repositories.items())

    def of_image(self, reference: Reference, *, through_mirror: bool) -> str:
        """Empty if it is not known. `through_mirror` says that the runtime asked a server that stands in for it."""
        is_own = through_mirror and not self.is_mirror(reference.registry)
        name = self.repositories.get(reference.name, reference.name if is_own else "")
        tag = reference.tag or self.tags.get(reference.digest, "")
        return name and name + (tag and f":{tag}") + (reference.digest and f"@{reference.digest}")


@provides
def origins(host: Host, run: Run, both: Plans) -> Origins:
    if not (kubespray := run.kubespray):
        return Origins()
    own = both.real.variables(host)
    defaults = _defaults(kubespray, own)
    addresses = {name: value for name, value in defaults.items() if name.endswith(_ADDRESSES)}
    upstream = own.under(addresses)
    found = own.once(origins, lambda: _of_kubespray(own, upstream, defaults))
    with suppress(InputError):  # the user's own lists, where they are written with kubespray's variables
        ours, theirs = (extras_of(run.inventory.variables(host), each) for each in (own, upstream))
        files = _changed((a.url, b.url) for a, b in zip(ours.files, theirs.files, strict=False))
        images = _changed((a.reference, b.reference) for a, b in zip(ours.images, theirs.images, strict=False))
        found = replace(
            found, files={**_by_own(files), **found.files}, repositories={**_by_name(images), **found.repositories}
        )
    return found


def _defaults(kubespray: Kubespray, variables: HostVariables) -> dict[str, Any]:
    files = sorted((kubespray.defaults_role / "defaults").rglob("*.y*ml"))
    return {name: value for path in files for name, value in (load_trusted(variables.loader, str(path)) or {}).items()}


def _of_kubespray(own: HostVariables, upstream: HostVariables, defaults: Mapping[str, Any]) -> Origins:
    entries = read_table(own).entries
    shipped = defaults["downloads"] if isinstance(defaults.get("downloads"), Mapping) else {}

    def of_table(key: str) -> Iterator[tuple[object, object]]:
        """An entry of the user's own has an upstream address only if it is written with kubespray's variables."""
        for name, entry in entries.items():
            is_shipped = isinstance(shipped.get(name), Mapping)
            written = (shipped[name] if is_shipped else entry.written).get(key)
            pair = entry.fields.get(key), upstream.evaluate(written)
            yield from [pair] if is_shipped else _changed([pair])

    named = {name: (own.attempt(name), upstream.attempt(name)) for name in defaults if name.endswith("_image_repo")}
    # The table has no entry for kube-proxy, whose image kubeadm names.
    bases = (named[name] for name in ("kubeadm_image_repo", "kube_image_repo") if name in named)
    proxies = [(f"{a}/kube-proxy", f"{b}/kube-proxy") for a, b in bases if isinstance(a, str) and isinstance(b, str)]
    # A variable without a slash in its default is a registry, and no image.
    images = [pair for pair in named.values() if "/" in str(pair[1])]
    tags = {
        f"sha256:{each.fields['sha256']}": str(each.fields["tag"])
        for each in entries.values()
        if each.fields.get("sha256") and each.fields.get("tag")
    }
    return Origins(_by_own(of_table("url")), _by_name((*of_table("repo"), *images, *proxies)), tags)


def _changed(pairs: Pairs) -> list[tuple[object, object]]:
    return [(own, theirs) for own, theirs in pairs if own != theirs]


def _by_own(pairs: Pairs) -> dict[str, str]:
    """One address that stands for two of upstream's tells nothing."""
    found: dict[str, set[str]] = defaultdict(set)
    for own, theirs in pairs:
        if own and theirs and isinstance(own, str) and isinstance(theirs, str):
            found[own].add(theirs)
    return {own: theirs.pop() for own, theirs in found.items() if len(theirs) == 1}


def _by_name(pairs: Pairs) -> dict[str, str]:
    def name(text: object) -> str:
        reference = parse_reference(text) if isinstance(text, str) else None
        return reference.name if reference else ""

    return _by_own((name(own), name(theirs)) for own, theirs in pairs)
