"""The image that tests of the probes ask for."""

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Image

PAUSE = Image("pause", "registry.test/pause:3")
