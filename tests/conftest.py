"""Lets tests import this checkout as `ansible_collections.scaleguard.kube`, through Ansible's own loader."""

from ansible.plugins.loader import init_plugin_loader
from hypothesis import settings

from tests.lab.collection import collections_path

init_plugin_loader([str(collections_path())])

# Every run tries the same examples, however busy the machine is.
settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")
