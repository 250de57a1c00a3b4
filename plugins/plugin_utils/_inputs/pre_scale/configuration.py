# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the rehearsal has rendered for the kubelet and the runtime."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ....module_utils._core.findings import skipped
from ....module_utils._core.pins import Pins
from ....module_utils._core.versions import find_version
from ..._engine.inputs import MissingError, provides
from ..._plan.kubelet import CONFIGURATION, ENVIRONMENT, Kubelet, kubelet_of
from ..._plan.kubespray.variables import HostVariables
from ..._plan.needs import Needs
from ..._plan.rehearsal.model import Rendered
from ..._plan.runtime import RuntimeFiles, runtime_files
from .plan import Labels


@dataclass(frozen=True)
class NodeLabels:
    known: Mapping[str, str]
    may_get_more: bool = False
    """Whether a cloud controller will label the Node too."""


@provides
def node_labels(planned: Labels, given: Kubelet | None) -> NodeLabels:
    own = given.pairs("", "node-labels") if given else {}
    return NodeLabels({**own, **planned}, bool(given and given.flags.get("cloud-provider")))


@provides
def kubelet(rendered: Rendered, needs: Needs, pins: Pins) -> Kubelet:
    texts = [rendered.files.get(f"{needs.config_dir}/{name}", "") for name in (ENVIRONMENT, CONFIGURATION)]
    if found := kubelet_of(find_version(pins.kube_version), *texts):
        return found
    raise MissingError(skipped("not_rendered", "the rehearsal could not tell the kubelet's configuration"))


@provides
def runtime(rendered: Rendered, variables: HostVariables) -> RuntimeFiles:
    if not variables.installs_runtime:
        raise MissingError(skipped("not_needed", "kubespray will not configure the runtime"))
    found = runtime_files(rendered.files, variables.containerd_cfg_dir)
    if found.read or found.malformed:
        return found
    raise MissingError(skipped("not_rendered", "the rehearsal could not tell the runtime's configuration"))
