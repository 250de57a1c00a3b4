# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The API through the `kubernetes` client and a kubeconfig, with its contexts and exec plugins.

The client's errors and log records quote the kubeconfig, so none of them is passed on.
"""

from __future__ import annotations

import logging
import ssl
import threading
import time
from contextlib import closing, contextmanager
from typing import Any, Iterator, Mapping
from urllib.parse import unquote

from ansible.module_utils.basic import missing_required_lib

from .._core.durations import spoken
from .._core.errors import located
from .._core.excerpts import system_reason
from .._core.redaction import split_login
from .._http.urls import is_web_url
from .api import PIECE, Api, ApiError, Reply
from .exec_plugin import Credential, run_plugin
from .kubeconfig import Context, Section, fits_header, read_context

_PLUGIN_PATIENCE = 2
"""How many times the timeout of one request an exec plugin may take."""
_RENEW_BEFORE = 10
"""Seconds before it expires, a plugin's login is renewed."""


class _Client(Api):
    def __init__(self, context: Context, timeout: float) -> None:
        super().__init__(timeout)
        self._context, self._server = context, context.server
        self._renewing = threading.Lock()
        self._log_in()
        self._login()

    @contextmanager
    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> Iterator[Reply]:
        from urllib3 import exceptions  # noqa: PLC0415

        with self._renewing:
            if time.time() > self._credential.expires - _RENEW_BEFORE:
                self._log_in()
            login, pool = self._login(), self._pool
        try:
            reply = pool.request(
                method,
                self._server + target,
                body=body,
                headers={**headers, **login},
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            with closing(reply):
                yield reply
        except (exceptions.HTTPError, OSError) as error:
            # urllib3 counts a refused connection among its timeouts.
            if isinstance(error, exceptions.TimeoutError) and not isinstance(error, exceptions.NewConnectionError):
                raise ApiError("timeout", f"{self._server} gave no answer within {spoken(timeout)}") from None
            route = " through its proxy" if isinstance(error, exceptions.ProxyError) else ""
            raise ApiError("unreachable", f"{self._server} cannot be reached{route}: {system_reason(error)}") from None

    def pieces(self, reply: Any) -> Iterator[bytes]:
        yield from reply.stream(PIECE)

    def _log_in(self) -> None:
        from kubernetes.client import Configuration  # noqa: PLC0415
        from kubernetes.config import kube_config  # noqa: PLC0415

        context, credential = self._context, Credential()
        cluster, user = context.cluster_settings(), context.user_settings()
        if context.user.get("exec", dict) and "token" not in user:
            credential = run_plugin(context, _PLUGIN_PATIENCE * self.timeout)
        document = {
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": cluster}],
            "users": [{"name": "only", "user": {**user, **credential.settings}}],
        }
        configuration = Configuration()
        with _in_our_words(context.user):
            kube_config.load_kube_config_from_dict(document, "only", configuration, persist_config=False)
        _check_certificates(context, configuration)
        self._configuration, self._pool = configuration, _pool(context.cluster, configuration)
        self._credential = credential

    def _login(self) -> dict[str, str]:
        user = self._context.user
        with _in_our_words(user):  # an auth-provider renews its token here
            login = {auth["key"]: auth["value"] for auth in self._configuration.auth_settings().values()}
        if user.get("auth-provider", dict) and not (login or self._configuration.cert_file):
            raise user.error("has an auth-provider that gives no token; only oidc and gcp are known")
        if not all(map(fits_header, login.values())):
            raise user.error("has a login with a line break or another character that no HTTP header may hold")
        return login


@contextmanager
def through_client(kubeconfig: str, context: str, timeout: float) -> Iterator[Api]:
    try:  # here, as the import takes a second and most runs do without it
        from kubernetes.config import kube_config  # noqa: PLC0415
    except ImportError as error:
        raise ApiError("no_client", missing_required_lib("kubernetes", reason="to use a kubeconfig")) from error

    try:
        yield _Client(read_context(kubeconfig, context), timeout)
    finally:
        # The client leaves its copies of the key to an atexit handler, which Ansible's workers never run.
        kube_config._cleanup_temp_files()  # noqa: SLF001


@contextmanager
def _in_our_words(user: Section) -> Iterator[None]:
    """Ansible's log takes the records of every logger in the process."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the client raises anything
        what = "an auth-provider" if user.values.get("auth-provider") else "a login"
        raise user.error(f"has {what} that failed with {located(error)}; try it with kubectl") from None
    finally:
        logging.disable(before)


def _check_certificates(context: Context, configuration: Any) -> None:
    """urllib3 would load them only as it connects, and the fault would look like the server's."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if configuration.ssl_ca_cert:
            tls.load_verify_locations(configuration.ssl_ca_cert)
    except OSError:
        raise context.cluster.error("has a certificate-authority that is no PEM certificate") from None
    if configuration.key_file and not configuration.cert_file:
        raise context.user.error("has a client-key, but no client-certificate")
    try:
        if configuration.cert_file:
            tls.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    except OSError:
        raise context.user.error("has a client-certificate and client-key that are no pair in plain PEM") from None


def _pool(cluster: Section, configuration: Any) -> Any:
    from kubernetes.client import rest  # noqa: PLC0415
    from urllib3.util import make_headers  # noqa: PLC0415

    login, proxy = split_login(configuration.proxy or "")
    try:
        if is_web_url(proxy):  # urllib3 ignores a login in the URL of an HTTP proxy
            configuration.proxy = proxy
            configuration.proxy_headers = make_headers(proxy_basic_auth=unquote(login, "latin-1")) if login else None
        return rest.RESTClientObject(configuration).pool_manager
    except ImportError:
        raise ApiError("no_client", missing_required_lib("PySocks", reason="to use a SOCKS proxy")) from None
    except Exception:  # noqa: BLE001 - urllib3 quotes the URL
        what = "a proxy-url" if cluster.values.get("proxy-url") else "a proxy, from the environment,"
        raise cluster.error(f"has {what} that is not a URL such as http://proxy:3128") from None
