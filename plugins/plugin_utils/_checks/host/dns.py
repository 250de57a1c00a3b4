# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the resolver file that the kubelet hands to pods will work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._http.proxies import is_loopback
from ....module_utils._probes.host.reach import Lookup
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.cluster import Joined
from ..._inputs.pre_scale.host_state import LocalName, Resolvers
from ..._plan.needs import HOST_RESOLVER, RESOLVED_RESOLVER, DnsNeeds, Needs

_ADD_SERVER = f"give the host a name server in {HOST_RESOLVER}, or set upstream_dns_servers"


@check(
    "host.dns",
    "The kubelet's resolver file exists and has a usable server, and the local API proxy's name resolves.",
    fix="Give the host a real name server outside the cluster, or set `upstream_dns_servers`. Create a missing file, "
    "or name another with `-e kube_resolv_conf=FILE`.",
)
def dns(needs: Needs, files: Resolvers, *, joined: Joined) -> Iterator[Finding]:
    # kubeadm takes systemd-resolved's file where that service runs.
    file = needs.dns.file or (RESOLVED_RESOLVER if RESOLVED_RESOLVER in files else HOST_RESOLVER)
    return or_else(
        passed(f"the kubelet can use {file}", subject=file), _problems(needs.dns, file, files, joined=joined)
    )


@part_of(dns)
def local_proxy(local: LocalName) -> Iterator[Finding]:
    if local.lookup is not Lookup.HOSTS_FILE:
        is_lost = local.lookup is Lookup.NOT_FOUND
        seen = "does not resolve" if is_lost else "resolves only in a way that the kubelet may not have"
        message = f"{local.name} is not in /etc/hosts and {seen}; the kubelet reaches the API by that name"
        fix = f"add the line `127.0.0.1 {local.name}` to /etc/hosts"
        yield problem(Status.FAIL if is_lost else Status.WARN, "no_localhost", message, fix=fix, subject=local.name)


def _problems(needs: DnsNeeds, file: str, files: Mapping[str, Sequence[str]], *, joined: bool) -> Iterator[Finding]:
    own, servers = files.get(HOST_RESOLVER, ()), files.get(file, ())
    if file not in files and not (needs.rewritten and file == HOST_RESOLVER):
        message = f"{file} does not exist, and the kubelet starts no pod without its resolver file"
        fix = "systemctl enable --now systemd-resolved" if file == RESOLVED_RESOLVER else f"create {file}"
        fix += "; or name another with -e kube_resolv_conf=FILE (without kubespray: resolvConf in kubelet-config)"
        yield problem(Status.FAIL, "no_file", message, fix=fix, subject=file)
    elif needs.server_asserted and not own:
        message = f"{HOST_RESOLVER} names no server, and kubespray stops at that unless it has upstream servers"
        yield problem(Status.FAIL, "no_server", message, fix=_ADD_SERVER, subject=HOST_RESOLVER)
    elif needs.forwards_to_host and not servers:
        message = f"{file} names no server, so cluster DNS on this node would have nowhere to forward to"
        yield problem(Status.WARN, "no_server", message, fix=_ADD_SERVER, subject=file)
    elif needs.forwards_to_host and all(map(is_loopback, servers)):
        message = f"{file} names only {', '.join(servers)}, so cluster DNS on this node would forward to itself"
        fix = "set upstream_dns_servers, or point the kubelet at a file with real servers (kube_resolv_conf)"
        yield problem(Status.WARN, "loop", message, fix=fix, subject=file)
    if own and not joined and set(own) <= set(needs.cluster_servers):
        message = (
            f"{HOST_RESOLVER} names only cluster DNS ({', '.join(own)}), which the host reaches only once it is a node"
        )
        yield problem(
            Status.WARN,
            "only_cluster_dns",
            message,
            fix="add a server outside the cluster to it, or set nameservers",
            subject=HOST_RESOLVER,
        )


def with_later_servers(finding: Finding) -> Finding:
    """For a finding of another check, about a name that kubespray looks up after it has added `nameservers`."""
    if not (finding.cause == "dns" and finding.status.blocks):
        return finding
    message = f"{finding.message}; kubespray adds `nameservers` before it downloads, and those were not asked"
    return replace(finding, status=Status.WARN, message=message)
