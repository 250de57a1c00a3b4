# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What to do about a file or an image that cannot be fetched."""

from __future__ import annotations

from typing import NamedTuple

from .._http.failures import Cause, Failure
from .._probes.artifacts.logins import best_key
from .._probes.artifacts.model import Artifacts, Engine, File, Image, Puller, Runtime
from .._probes.artifacts.reference import parse_reference
from .._probes.artifacts.routes import SHARES_HEADERS

_ROUTE_VARIABLES = {
    Engine.CONTAINERD: "containerd_registries_mirrors",
    Engine.CRIO: "crio_registries",
    Engine.DOCKER: "docker_registry_mirrors",
}
_INSECURE = {
    Engine.CONTAINERD: "list it with http:// in containerd_registries_mirrors",
    Engine.CRIO: "list it with insecure: true in crio_registries",
    Engine.DOCKER: "add it to docker_insecure_registries",
}
_OF_THE_HOST = "the runtime's registry settings"
_LOGINS = {Engine.CRIO: "crio_registry_auth", Engine.DOCKER: "`docker login`"}


class Names(NamedTuple):
    """What the user sets: variables of a playbook, or options of the module."""

    ca_file: str
    timeout: str
    verify: str
    lenient: str


_VARIABLES = Names(
    "for a proxy's CA, set https_proxy_cert_file",
    "scaleguard_probe_timeout",
    "scaleguard_verify_checksums",
    "add the check to scaleguard_warn_only",
)
_OPTIONS = Names(
    "or name it in the option ssl_cert_file",
    "the option timeout",
    "the option verify_checksums",
    "set the option fail_on_findings to false",
)


def names_for(artifacts: Artifacts) -> Names:
    return _OPTIONS if artifacts.by_options else _VARIABLES


def file_fix(file: File, failure: Failure, architecture: str, names: Names) -> str:
    correct = f"correct {file.variable or 'the URL'}"
    build = f"the {architecture} build" if architecture and architecture in file.url else "the file"
    if failure.cause is Cause.TLS and not failure.plain_http:
        return (
            f"give {failure.server} a valid certificate for that name, and add its CA to the host's trust store "
            f"({names.ca_file})"
        )
    fixes = {
        Cause.TLS: f"{correct}: this port speaks http, not https",
        Cause.NOT_FOUND: f"put {build} on the mirror, or {correct}",
        Cause.AUTH: f"give the right login in {file.variable or 'the URL'}, or let that login read the file",
        Cause.NOT_THE_FILE: f"{correct}, or its login, so that it leads straight to the file",
        Cause.RATE_LIMITED: f"wait, or point {file.variable or 'the URL'} at a mirror of your own",
        Cause.TOO_LARGE: f"check what the mirror sends, or {correct}",
    }
    return _proxy_login_first(failure) + (fixes.get(failure.cause) or _network_fix(failure, correct, names))


def image_fix(image: Image, failure: Failure, artifacts: Artifacts, architecture: str) -> str:
    engine = artifacts.runtime.engine if artifacts.runtime else None
    route, login, insecure = _route_settings(image, failure.server, artifacts)
    owner = f"the image of DaemonSet {image.daemon_set}" if image.daemon_set else image.variable or "the reference"
    if failure.plain_http:
        return f"{insecure}, or turn on its TLS"
    certs_d = {Engine.CRIO: "/etc/containers/certs.d", Engine.DOCKER: "/etc/docker/certs.d"}
    ca = (
        f"copy it to `{certs_d[engine]}/{failure.server}/ca.crt`"
        if engine in certs_d
        else f"name it as `ca` in {route}"
    )
    fixes = {
        Cause.TLS: f"give {failure.server} a valid certificate with that name among its SANs, and add its CA to the "
        f"host's trust store or {ca}",
        Cause.NOT_FOUND: f"push the whole image to {failure.server}, or correct {owner}",
        Cause.ARCHITECTURE: f"push the {architecture} build too (`skopeo copy --all` keeps every architecture), or "
        f"correct {owner}",
        Cause.AUTH: f"check {owner}, as registries also answer so for a name that they lack; then give a login by "
        f"{login}",
        Cause.RATE_LIMITED: f"wait, log in to {failure.server}, or put a mirror of your own in {route}",
        Cause.NOT_THE_FILE: f"check that {failure.server} is a registry that keeps each Content-Type, and its path and "
        f"override_path in {route}",
        Cause.TOO_LARGE: f"check that {failure.server} is a registry, or correct {route}",
        Cause.INVALID: f"correct {owner}, or {route}",
        Cause.CONFIGURATION: f"fix {failure.server}, or {route}" + ("" if failure.certain else "; run as root (-b)"),
    }
    return _proxy_login_first(failure) + (
        fixes.get(failure.cause) or _network_fix(failure, f"correct {owner} or {route}", names_for(artifacts))
    )


def _route_settings(image: Image, server: str, artifacts: Artifacts) -> tuple[str, str, str]:
    """Where mirrors are set, where a login is, and how to allow plain HTTP."""
    runtime = artifacts.runtime
    if artifacts.by_options:
        also = "" if runtime else f" (or {_OF_THE_HOST})"
        insecure = f"add {server} to the option plain_http, or give it with http:// in registry_mirrors{also}"
        return f"the option registry_mirrors{also}", f"the option registry_auth{also}", insecure
    if runtime:
        return _ROUTE_VARIABLES[runtime.engine], _login_fix(image, server, runtime), _INSECURE[runtime.engine]
    route = f"{_OF_THE_HOST} (containerd: certs.d/*/hosts.toml)"
    return route, route, f"allow plain HTTP for it in {route}"


def _login_fix(image: Image, server: str, runtime: Runtime) -> str:
    if runtime.engine is not Engine.CONTAINERD:
        return _LOGINS[runtime.engine]
    reference = parse_reference(image.reference)
    meant = best_key(runtime.logins, server, reference.repository if reference else "")
    if image.puller is Puller.DAEMON and meant and server not in runtime.logins:
        return f"containerd_registry_auth with registry: {server}; containerd takes {meant} for another server"
    own = {
        Puller.DAEMON: "containerd_registry_auth on containerd 1, or the kubelet's config.json",
        Puller.CLIENT: "`nerdctl login` as root (containerd_registry_auth does not reach nerdctl)",
    }
    header = "an Authorization header in containerd_registries_mirrors"
    if not runtime.is_at_least(SHARES_HEADERS, image.puller):
        program = "nerdctl" if image.puller is Puller.CLIENT else "containerd"
        header += f" (a registry that issues tokens gets it only from {program} 2.1)"
    return ", or ".join(filter(None, (own.get(image.puller), header)))


def _proxy_login_first(failure: Failure) -> str:
    """In plain HTTP a proxy's own refusal looks like the server's: tinyproxy answers a wrong password with 401."""
    return (
        "check the proxy's login and rules, or no_proxy; else " if failure.proxy and failure.cause is Cause.AUTH else ""
    )


def _network_fix(failure: Failure, correct: str, names: Names) -> str:
    server = failure.server
    if failure.cause is Cause.PROXY:
        if failure.http_status in (401, 407):
            return "put the right user and password into http_proxy and https_proxy"
        return "correct http_proxy and https_proxy, let the proxy reach the server, or add the server to no_proxy"
    if failure.cause is Cause.INTERNAL_ERROR:
        return f"report this defect; until it is fixed, {names.lenient}"
    if not failure.certain:
        return f"find what slows the server or the network, or raise {names.timeout}"
    firewall = f"check the way from the proxy {failure.proxy}" if failure.proxy else "open the firewall or set a proxy"
    fixes = {
        Cause.DNS: f"make the name resolve on the host (`getent hosts NAME`), set a proxy, or {correct}",
        Cause.REFUSED: f"start the server at {server}, {firewall}, or {correct}",
        Cause.TIMEOUT: f"bring {server} up, {firewall}, or {correct}",
        Cause.SERVER_ERROR: f"see the log of {server}, or {correct}",
    }
    return fixes.get(failure.cause, correct)
