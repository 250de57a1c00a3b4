# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host can reach the API by each way that the join takes, and log in there."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Iterator, Sequence

from .._core.findings import Finding, Status, check, passed, problem, skipped
from .._probes.join.model import Join
from .._probes.join.probe import ApiProbe, ApiResult
from .cluster import unread

if TYPE_CHECKING:
    from .._kube.state import ClusterState

_FIXES = {
    "dns": "make the name resolve on the new host, or correct {origin}",
    "refused": "start the API server or load balancer there, open TCP {port} in the firewall, or correct {origin}",
    "timeout": "open TCP {port} from the new host in the firewall or security group, or correct {origin}",
    "unreachable": "give the new host a route there, open TCP {port} in the firewall, or correct {origin}",
    "wrong_name": "add {host} to supplementary_addresses_in_ssl_keys (kubeadm: certSANs), or correct {origin}",
    "wrong_ca": "correct {origin}: what answers there is not this cluster, or ends TLS in front of it",
    "not_yet_valid": "set the new host's clock",
    "certificate_expired": "set the new host's clock, or run `kubeadm certs renew apiserver` on the control plane",
    "path_mtu": "give the host's interface an MTU that the path carries, or let ICMP 'fragmentation needed' through",
    "tls": "correct {origin}, or the load balancer behind it: it must pass TCP through to a running API server",
}
_NO_CLUSTER_INFO = "on a control-plane host: kubeadm init phase bootstrap-token"
_RESTORE_BINDING = f"restore its RoleBinding ({_NO_CLUSTER_INFO})"
_ALLOW_ANONYMOUS = (
    "set kube_api_anonymous_auth: true and run cluster.yml on the control plane (kubeadm: --anonymous-auth=true); "
    "discovery by file does not help"
)


def no_way_in(cluster: ClusterState) -> Finding | None:
    """Why no API address can be tried, if none can."""
    if "cluster_info" in cluster.unread:
        return unread("cluster-info", cluster.unread["cluster_info"])
    if cluster.cluster_info.server and cluster.cluster_info.ca:
        return None
    message = "the cluster has no kube-public/cluster-info that names its server and CA, and kubeadm starts from that"
    return problem(Status.FAIL, "no_cluster_info", message, fix=_NO_CLUSTER_INFO, root="there is no cluster-info")


@check(
    "network.api",
    "Each new host completes verified TLS with every API address that it will use.",
    fix="Correct the address, or give the host DNS, a route and an open port to it. For a certificate error, add the "
    "name to `supplementary_addresses_in_ssl_keys`, set the clock, or renew the certificate.",
)
def api(join: Join, api_probes: Sequence[ApiProbe], outcomes: Sequence[ApiResult]) -> Iterator[Finding]:
    if not api_probes:
        yield skipped("not_tried", "no API address was tried")
    proxied = {(each.host, each.port) for each in join.proxied}
    one_proxied_works = any(
        not outcome.cause and (api_probe.endpoint.host, api_probe.endpoint.port) in proxied
        for api_probe, outcome in zip(api_probes, outcomes)
    )
    closed = _closed_port(api_probes, outcomes)
    for api_probe, outcome in zip(api_probes, outcomes):
        if not outcome.cause:
            yield passed("verified TLS with the API server", subject=str(api_probe.endpoint))
        elif one_proxied_works and not api_probe.check_name:
            finding = _unreachable(api_probe, outcome, closed)
            yield replace(finding, status=Status.WARN, message=f"{finding.message}; the local proxy has others to use")
        else:
            yield _unreachable(api_probe, outcome, closed)


@check(
    "network.discovery",
    "The API takes anonymous requests, and lets them read cluster-info unless discovery is by file.",
    fix="For 401, roll out `kube_api_anonymous_auth: true` with cluster.yml. For 403, set `remove_anonymous_access: "
    "true`, or restore cluster-info's RoleBinding with `kubeadm init phase bootstrap-token`.",
)
def discovery(join: Join, api_probes: Sequence[ApiProbe], outcomes: Sequence[ApiResult]) -> Iterator[Finding]:
    if not api_probes:
        yield skipped("not_tried", "no API address was tried")
    closed = _closed_port(api_probes, outcomes)
    for api_probe, outcome in zip(api_probes, outcomes):
        subject, status = str(api_probe.endpoint), outcome.discovery_status
        if not api_probe.discover:
            continue
        if outcome.cause:
            yield discovery.declared.blocked(_unreachable(api_probe, outcome, closed), subject)
        elif join.file_discovery and status in (200, 403):
            yield skipped("file_discovery", "discovery is by file")
        elif status == 200:
            yield passed("cluster-info can be read anonymously", subject=subject)
        elif status in (401, 403):
            by_file = (
                "set remove_anonymous_access: true, which turns on discovery by file; or " * join.has_file_discovery
            )
            cause, why, fix = (
                ("anonymous_disabled", "anonymous requests are switched off", _ALLOW_ANONYMOUS)
                if status == 401
                else ("forbidden", "anonymous users may not read it", f"{by_file}{_RESTORE_BINDING}")
            )
            message = f"{subject} answers {status} for kube-public/cluster-info: {why}, and kubeadm starts from it"
            yield problem(Status.FAIL, cause, message, fix=fix, subject=subject, http_status=status)
        else:
            yield _unexpected(api_probe, status)


@check(
    "token.login",
    "The token really authenticates, from each new host.",
    fix="Start every API server with `--enable-bootstrap-token-auth=true`.",
)
def login(api_probes: Sequence[ApiProbe], outcomes: Sequence[ApiResult]) -> Iterator[Finding]:
    closed = _closed_port(api_probes, outcomes)
    for api_probe, outcome in zip(api_probes, outcomes):
        if api_probe.token is None:
            continue
        if outcome.cause:
            yield login.declared.blocked(_unreachable(api_probe, outcome, closed), api_probe.token.id)
        elif outcome.login_status in (200, 403):  # a refused token gets 401, whatever it asks for
            yield passed(f"the token authenticates at {api_probe.endpoint}", subject=api_probe.token.id)
        elif outcome.login_status == 401:
            message = f"{api_probe.endpoint} answers 401 to token {api_probe.token.id}, though its Secret is in order"
            fix = "start every API server with --enable-bootstrap-token-auth=true"
            yield problem(Status.FAIL, "refused", message, fix=fix, subject=api_probe.token.id, http_status=401)
        else:
            yield _unexpected(api_probe, outcome.login_status)


def _closed_port(api_probes: Sequence[ApiProbe], outcomes: Sequence[ApiResult]) -> int:
    """The port that is closed in the same way at each of several addresses, which is one fault; or 0."""
    ways = {(api_probe.endpoint.port, outcome.cause) for api_probe, outcome in zip(api_probes, outcomes)}
    if len(ways) != 1 or len({api_probe.endpoint.host for api_probe in api_probes}) == 1:
        return 0
    port, cause = ways.pop()
    return port if cause in ("refused", "timeout", "unreachable") else 0


def _unreachable(api_probe: ApiProbe, outcome: ApiResult, closed_port: int) -> Finding:
    endpoint = api_probe.endpoint
    where = f"port {closed_port} of any API address" if closed_port else endpoint
    return problem(
        Status.FAIL,
        outcome.cause,
        f"the API at {endpoint} ({endpoint.origin}): {outcome.detail}",
        fix=_FIXES[outcome.cause].format(origin=endpoint.origin, port=endpoint.port, host=endpoint.host),
        subject=str(endpoint),
        root=f"no verified connection to {where} ({outcome.cause})",
    )


def _unexpected(api_probe: ApiProbe, status: int | None) -> Finding:
    message, fix = f"{api_probe.endpoint} answers {status}", "look at that API server's log, and run again"
    return problem(
        Status.UNKNOWN, "server_error", message, fix=fix, subject=str(api_probe.endpoint), http_status=status
    )
