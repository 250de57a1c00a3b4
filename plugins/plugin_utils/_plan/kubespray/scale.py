# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What kubespray's scale.yml will do to each new worker."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ....module_utils._core.pins import Pins
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.join.model import Join
from ..._ansible.inventory import Inventory
from ..._ansible.playbook import Playbook
from ..._ansible.templates import as_text
from ..model import CONTROLLER, ArtifactPlan, Fetch
from ..pin_faults import TableFaults
from .addresses import Addresses
from .cache import Cache, CacheReader
from .checkout import Kubespray
from .delegation import Batch, cache_of, delegate
from .downloads import Downloads, downloads_for
from .join import join_for
from .pins import pins_for
from .proxies import download_environment, with_no_proxy
from .runtime import engine_of, runtime_for
from .table import read_table
from .variables import HostVariables


class Scale:
    """One run of scale.yml, on the hosts of the current play."""

    def __init__(
        self,
        inventory: Inventory,
        kubespray: Kubespray,
        playbook: Playbook,
        facts: Mapping[str, Mapping[str, object]],
        live_addresses: Mapping[str, str],
    ) -> None:
        self._inventory = inventory
        self._kubespray = kubespray
        self._playbook = playbook
        self._facts = facts
        self._addresses = Addresses(inventory, kubespray, HostVariables.of(playbook.view(facts)), live_addresses)
        self.control_planes: Mapping[str, str] = {
            host: self._addresses.access_address(host) for host in inventory.group("kube_control_plane")
        }
        self._view = HostVariables.of(playbook.view(facts, self._addresses.facts))
        self._reader = CacheReader()
        self._variables: dict[str, HostVariables] = {}
        self._in_play = frozenset(inventory.play_hosts)
        self._workers = [host for host in inventory.group("kube_node") if host in self._in_play]
        self._fallback_ips = as_text({host: address for host, address in self.control_planes.items() if address})

    def variables(self, host: str) -> HostVariables:
        """A host's variables once the tasks that come before the downloads have run."""
        if host not in self._variables:
            variables = self._view(host).over({"fallback_ips": self._fallback_ips})
            has_list = self._kubespray.features.has_no_proxy_list
            self._variables[host] = with_no_proxy(variables, self._addresses, has_list=has_list)
        return self._variables[host]

    def pins(self, host: str) -> Pins:
        variables = self.variables(host)
        return pins_for(variables, self._kubespray, pinned=not self._playbook.is_default(variables, "kube_version"))

    def join(self, host: str) -> Join:
        variables = self.variables(host)
        return variables.once((self, Join), lambda: join_for(variables, self._kubespray, self.control_planes))

    def artifacts(self, host: str) -> ArtifactPlan:
        variables = self.variables(host)
        plan = variables.once((self, ArtifactPlan), lambda: self._artifacts(variables))
        own, *others = plan.fetches
        return replace(plan, fetches=(replace(own, by=host), *others))

    def _artifacts(self, variables: HostVariables) -> ArtifactPlan:
        """With no host's name in it, so that hosts with equal inputs can share it."""
        engine_of(variables)
        table = read_table(variables)
        downloads = downloads_for(variables, table, self._kubespray)
        own = self._routes(variables)
        cache = cache_of(variables)
        if cache.used:
            cache, others = self._through_cache(variables, cache, downloads)
            own = replace(own, images=tuple(downloads.late_images))
        else:
            others = ()
            own = replace(own, files=tuple(downloads.files), images=(*downloads.images, *downloads.late_images))
        faults = TableFaults([*table.faults, *downloads.faults], own.architecture, len(table.entries))
        copied = tuple(image.reference for image in downloads.images if cache.used)
        hidden = downloads.hidden_files, downloads.hidden_images
        return ArtifactPlan((Fetch("", own), *others), faults, cache, *hidden, copied)

    def _routes(self, variables: HostVariables) -> Artifacts:
        environment = download_environment(variables)
        return Artifacts(
            _architecture(variables),
            file_environment=environment,
            client_environment=environment,
            runtime=runtime_for(variables, self._kubespray),
        )

    def _through_cache(
        self, variables: HostVariables, cache: Cache, downloads: Downloads
    ) -> tuple[Cache, tuple[Fetch, ...]]:
        by = variables.download_delegate
        routes = self._routes(variables)
        delegated = delegate(cache, downloads, routes.architecture, list(self._batches(cache, by)), self._reader)
        if not (delegated.files or delegated.images):
            return delegated.cache, ()
        # The delegate pulls for its own architecture, with the runtime that it already has.
        artifacts = replace(routes, architecture="", files=delegated.files, images=delegated.images, runtime=None)
        cache = delegated.cache
        if cache.localhost and delegated.images:
            cache = replace(cache, pull_command=variables.image_pull_command_on_localhost)
        return cache, (Fetch(CONTROLLER if by in ("localhost", "127.0.0.1") else by, artifacts),)

    def _batches(self, cache: Cache, by: str) -> Iterator[Batch]:
        first = next(iter(self.control_planes), "")
        own_play = cache.run_once and not cache.localhost and first in self._in_play and first in self._facts
        if own_play and not self.variables(first).skips_download_role:
            yield self._batch(first, all_groups=first == by, reaches_cache=first == by)
        # A joined worker in the limit may come first, but only the new ones have facts here.
        if leader := next((host for host in self._workers if host in self._facts), None):
            yield self._batch(leader, all_groups=False, reaches_cache=cache.localhost or by in self._workers)

    def _batch(self, host: str, *, all_groups: bool, reaches_cache: bool) -> Batch:
        variables = self.variables(host)
        downloads = downloads_for(variables, read_table(variables), self._kubespray, all_groups=all_groups)
        return Batch(_architecture(variables), downloads, reaches_cache)


def _architecture(variables: HostVariables) -> str:
    return variables.image_arch
