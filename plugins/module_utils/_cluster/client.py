# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The API through the `kubernetes` client and a kubeconfig, with its contexts and exec plugins."""

from __future__ import annotations

from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping

from ansible.module_utils.basic import missing_required_lib

from .._durations import spoken
from .api import PIECE, Api, ApiError, Reply


class _Client(Api):
    def __init__(self, configuration: Any, pool: Any, timeout: float) -> None:
        super().__init__(timeout)
        self._configuration, self._pool = configuration, pool

    @contextmanager
    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> Iterator[Reply]:
        from urllib3 import exceptions  # noqa: PLC0415

        server = self._configuration.host.rstrip("/")
        login = {auth["key"]: auth["value"] for auth in self._configuration.auth_settings().values()}
        try:
            reply = self._pool.request(
                method,
                server + target,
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
                raise ApiError("timeout", f"{server} gave no answer within {spoken(timeout)}") from error
            raise ApiError("unreachable", f"{server} cannot be reached: {error.__cause__ or error}") from error

    def pieces(self, reply: Any) -> Iterator[bytes]:
        yield from reply.stream(PIECE)


@contextmanager
def through_client(kubeconfig: str, context: str, timeout: float) -> Iterator[Api]:
    try:  # here, as the import takes a second and most runs do without it
        from kubernetes.client import Configuration, rest  # noqa: PLC0415
        from kubernetes.config import ConfigException, kube_config  # noqa: PLC0415
    except ImportError as error:
        raise ApiError("no_client", missing_required_lib("kubernetes", reason="to use a kubeconfig")) from error

    configuration = Configuration()
    try:
        try:
            Path(kubeconfig).open("rb").close()  # the client takes a missing file for an empty one
            kube_config.load_kube_config(kubeconfig, context or None, configuration, persist_config=False)
        except OSError as error:
            raise ApiError("bad_kubeconfig", f"{kubeconfig} cannot be read: {error.strerror}") from None
        except ConfigException as error:
            raise ApiError("bad_kubeconfig", f"{kubeconfig} cannot be used: {error}") from None
        except Exception as error:  # noqa: BLE001 - the client raises anything for a malformed file
            # The parser's own message quotes the file, and with it perhaps a key.
            mark = getattr(error, "problem_mark", None)
            where = f" (line {mark.line + 1})" if mark else ""
            raise ApiError("bad_kubeconfig", f"{kubeconfig} is not a valid kubeconfig{where}") from None
        verified = configuration.verify_ssl and configuration.host.startswith("https://")
        if not verified:
            raise ApiError("bad_kubeconfig", f"{kubeconfig} does not verify the server's certificate")
        yield _Client(configuration, rest.RESTClientObject(configuration).pool_manager, timeout)
    finally:
        # The client leaves its copies of the key to an atexit handler, which Ansible's workers never run.
        kube_config._cleanup_temp_files()  # noqa: SLF001
