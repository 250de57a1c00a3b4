"""Files and images that a new host cannot get."""

from tests.lab.hosts import mirror
from tests.lab.matrix.case import broken, odd
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


@broken("artifact.file", "not_found", party="downloads")
def file_missing(new: Newcomer) -> None:
    """runc is not on the mirror."""
    new.set(github_url=new.lab.mirror.files_without("runc.amd64") + "/github")


@broken("artifact.file", "tls", party="downloads")
def mirror_untrusted(new: Newcomer) -> None:
    """The host does not trust the mirror's CA."""
    new.host.run("rm /usr/local/share/ca-certificates/lab.crt")
    bundle = "etc/ssl/certs/ca-certificates.crt"
    new.host.write(f"/{bundle}", (new.lab.system / bundle).read_text())
    new.set(github_url=f"{mirror.TLS_FILES_URL}/github")


@broken("artifact.file", "proxy", party="downloads")
def proxy_password_wrong(new: Newcomer) -> None:
    """The proxy refuses the password."""
    proxy = mirror.LOGIN_PROXY_URL.replace(mirror.PASSWORD, "last-years")
    new.set(http_proxy=proxy, https_proxy=proxy, no_proxy=f"localhost,127.0.0.1,{new.lab.control_plane.address}")
    new.set(github_url=f"https://{mirror.PROXIED_NAME}/github")


@broken("artifact.checksum", "mismatch", party="downloads", alone=True)
def checksum_wrong(new: Newcomer) -> None:
    """The mirror's runc is not the pinned build (`scaleguard_verify_checksums` is on)."""
    new.set(runc_binary_checksum="sha256:" + "5e" * 32)
    new.invocation.variables["scaleguard_verify_checksums"] = True


@broken("artifact.image", "not_found", party="silent")
def kube_proxy_missing(new: Newcomer) -> None:
    """The host's registry mirror lacks kube-proxy (preloaded)."""
    preload(new)
    view = new.lab.mirror.registry_without("kube-proxy").removeprefix(mirror.REGISTRY)
    url = f"http://{mirror.REGISTRY}/v2{view}"
    route = f'server = "{url}"\noverride_path = true\n[host."{url}"]\noverride_path = true\n'
    new.host.write(f"/etc/containerd/certs.d/{mirror.REGISTRY}/hosts.toml", route)


def _from_bearer_registry(new: Newcomer) -> None:
    new.set(docker_image_repo=mirror.BEARER_REGISTRY)


@broken("artifact.image", "refused", party="pulls", only_with_kubespray="the stand-in has no such image")
def token_server_closed(new: Newcomer) -> None:
    """The registry of nginx answers, and a firewall rejects its token server."""
    _from_bearer_registry(new)
    new.host.block_outgoing(mirror.TOKEN_PORT, verdict="reject")


@broken("artifact.image", "refused", party="pulls", only_with_kubespray="the stand-in has no such image")
def blob_store_closed(new: Newcomer) -> None:
    """The registry of nginx gives a token and the manifest, and a firewall rejects the store that has the layers."""
    _from_bearer_registry(new)
    new.host.block_outgoing(mirror.BLOB_PORT, verdict="reject")


@odd(host="used", party="used")
def bearer_registry(new: Newcomer) -> None:
    """The registry of nginx wants a Bearer token, and redirects to a blob store that refuses that token."""
    _from_bearer_registry(new)
