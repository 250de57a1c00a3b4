# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Each of kubespray's variables that is read, with its type and the one meaning that it has here."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

from ....module_utils._core.errors import InputError
from ..._ansible.variables import Failure, Variables, flag

Value = TypeVar("Value")

_UNSET = object()
_FALSE = ("false", "no", "off", "0")


class _Variable(Generic[Value]):
    """The attribute's name is the variable's.

    A value that rests on something undefined counts as not set, as for `is defined`. If it is `required`, kubespray
    reads it as it is, and that is an error.
    """

    def __init__(self, convert: Callable[[Any, str], Value], default: object = None, *, required: bool = False) -> None:
        self._convert, self._default, self._required = convert, default, required
        self.is_switch = convert is _truth

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, variables: Variables, _owner: type) -> Value:
        read = variables.get if self._required else variables.optional
        return self._convert(read(self._name, self._default), self._name)


def _text(value: object, _name: str) -> str:
    return "" if value is None else str(value).strip()


def _text_if_set(value: object, _name: str) -> str | None:
    """For one that kubespray tests with `is defined`: a null is then an empty text."""
    return None if value is _UNSET else "" if value is None else str(value)


def _truth(value: object, _name: str) -> bool:
    """For a switch that kubespray tests without `| bool`, so that the text `false` is true."""
    return bool(value)


def _flag(value: object, _name: str) -> bool:
    return flag(value)


def _number(value: Any, name: str) -> int:
    try:
        return int(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} is '{value}'; expected a whole number") from None


def port_number(value: object, name: str) -> int:
    if not (str(value).isdecimal() and 0 < int(str(value)) < 65536):
        raise InputError(f"{name} is '{value}'; expected a port number")
    return int(str(value))


def _texts(value: object, name: str) -> list[str]:
    return _list(value, name, str, "strings")


def _mappings(value: object, name: str) -> list[dict[str, Any]]:
    return _list(value, name, dict, "mappings")


def _items(value: object, _name: str) -> list[dict[str, Any]]:
    """The mappings that `with_items` makes of it."""
    terms = value if isinstance(value, list) else [value]
    return [item for term in terms for item in (term if isinstance(term, list) else [term]) if isinstance(item, dict)]


def _list(value: object, name: str, kind: type, of: str) -> list[Any]:
    items = value or []
    if not (isinstance(items, list) and all(isinstance(item, kind) for item in items)):
        raise InputError(f"{name} is not a list of {of}")
    return items


def _mapping(value: object, name: str) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise InputError(f"{name} is not a mapping")
    return value if isinstance(value, dict) else {}


def _balancer(value: object, name: str) -> dict[str, object] | None:
    if value is None or isinstance(value, dict):
        return value
    raise InputError(f"{name} is not a mapping; expected {{address: ..., port: ...}}")


def _as_given(value: object, _name: str) -> Any:
    """For one whose readers pass over a wrong type, as kubespray does."""
    return value


class HostVariables(Variables):
    """The download table and the versions in it are read by name, as the table itself says which they are."""

    @classmethod
    def of(cls, view: Callable[[str], Variables]) -> Callable[[str], HostVariables]:
        return cache(lambda host: view(host).as_type(cls))

    def version_of(self, name: str) -> str:
        """The version that was meant, with no leading v. A YAML float may have lost a zero, so it means nothing."""
        value = self.attempt(name)
        if value is None or isinstance(value, Failure) or (name == "kube_version" and isinstance(value, float)):
            return ""
        return str(value).strip().lstrip("vV")

    def texts_taken_for_true(self) -> list[str]:
        """The switches that are set to a text such as `false`, which kubespray takes for true."""
        switches = (name for name, each in vars(HostVariables).items() if getattr(each, "is_switch", False))
        return [name for name in switches if isinstance(text := self.raw.get(name), str) and text.lower() in _FALSE]

    @property
    def installs_runtime(self) -> bool:
        return self.deploy_container_engine and "container-engine" not in (self.ansible_skip_tags or ())

    @property
    def skips_download_role(self) -> bool:
        return self.skip_downloads or "download" in (self.ansible_skip_tags or ())

    ansible_skip_tags = _Variable(_as_given)

    # Facts
    ansible_become = _Variable(_flag, default=True)
    ansible_become_user = _Variable(_text)
    ansible_connection = _Variable(_text)
    ansible_default_ipv4 = _Variable(_mapping)
    ansible_default_ipv6 = _Variable(_mapping)
    ansible_distribution = _Variable(_text)
    ansible_distribution_file_variety = _Variable(_text)
    ansible_distribution_major_version = _Variable(_text)
    ansible_distribution_release = _Variable(_text)
    ansible_distribution_version = _Variable(_text)
    ansible_hostname = _Variable(_text)
    ansible_os_family = _Variable(_text)
    group_names = _Variable(_texts, required=True)
    is_fedora_coreos = _Variable(_flag)

    # The node and its addresses
    access_ip = _Variable(_text)
    access_ip6 = _Variable(_text)
    enable_dual_stack_networks = _Variable(_flag)
    fallback_ip = _Variable(_text)
    fallback_ip6 = _Variable(_text)
    ip = _Variable(_text)
    ip6 = _Variable(_text)
    ipv4_stack = _Variable(_truth, True)
    ipv6_stack = _Variable(_truth)
    main_access_ip = _Variable(_text)
    node_labels = _Variable(_as_given)
    node_taints = _Variable(_as_given)
    nvidia_accelerator_enabled = _Variable(_flag)
    nvidia_gpu_nodes = _Variable(_as_given)

    # The host
    additional_sysctl = _Variable(_items)
    allow_unsupported_distribution_setup = _Variable(_truth)
    bin_dir = _Variable(_text, "/usr/local/bin")
    ignore_assert_errors = _Variable(_truth, required=True)
    kube_cert_dir = _Variable(_text)
    kube_config_dir = _Variable(_text, "/etc/kubernetes")
    local_release_dir = _Variable(_text, "/tmp")  # noqa: S108
    minimal_node_memory_mb = _Variable(_number, 0)
    ntp_enabled = _Variable(_truth)
    ntp_force_sync_immediately = _Variable(_truth)
    ping_access_ip = _Variable(_truth)
    skip_http_proxy_on_os_packages = _Variable(_truth)
    supported_os_distributions = _Variable(_texts)
    sysctl_file_path = _Variable(_text)
    sysctl_ignore_unknown_keys = _Variable(_flag)

    # Downloads
    download_always_pull = _Variable(_truth, required=True)
    download_cache_dir = _Variable(_text, required=True)
    download_container = _Variable(_truth, True, required=True)
    download_delegate = _Variable(_text, required=True)
    download_force_cache = _Variable(_truth, required=True)
    download_localhost = _Variable(_truth, required=True)
    download_run_once = _Variable(_truth, required=True)
    download_validate_certs = _Variable(_flag, True, required=True)
    image_arch = _Variable(_text, required=True)
    image_pull_command_on_localhost = _Variable(_text)
    skip_downloads = _Variable(_truth, required=True)

    # Proxies
    additional_no_proxy = _Variable(_text)
    additional_no_proxy_list = _Variable(_as_given)
    http_proxy = _Variable(_as_given)
    https_proxy = _Variable(_as_given)
    no_proxy = _Variable(_as_given)
    no_proxy_exclude_workers = _Variable(_truth, required=True)
    proxy_env = _Variable(_mapping, required=True)

    # The runtime
    container_manager = _Variable(_text, required=True)
    containerd_cfg_dir = _Variable(_text, required=True)
    containerd_registries_mirrors = _Variable(_mappings, required=True)
    containerd_registry_auth = _Variable(_mappings, required=True)
    containerd_static_binary = _Variable(_truth, required=True)
    containerd_storage_dir = _Variable(_text)
    containerd_use_systemd_cgroup = _Variable(_truth, True)
    crio_cgroup_manager = _Variable(_text)
    crio_insecure_registries = _Variable(_texts, required=True)
    crio_registries = _Variable(_mappings, required=True)
    crio_registry_auth = _Variable(_mappings, required=True)
    crio_root = _Variable(_text)
    crun_enabled = _Variable(_truth, required=True)
    deploy_container_engine = _Variable(_truth, True, required=True)
    docker_cgroup_driver = _Variable(_text)
    docker_daemon_graph = _Variable(_text)
    docker_insecure_registries = _Variable(_texts, required=True)
    docker_registry_mirrors = _Variable(_texts, required=True)
    gvisor_enabled = _Variable(_truth, required=True)
    kata_containers_enabled = _Variable(_truth, required=True)
    youki_enabled = _Variable(_truth, required=True)

    # The join and the API
    apiserver_loadbalancer_domain_name = _Variable(_text)
    first_kube_control_plane_address = _Variable(_text)
    kube_apiserver_endpoint = _Variable(_text)
    kube_apiserver_port = _Variable(port_number, 6443, required=True)
    kubeadm_config_api_fqdn = _Variable(_text)
    kubeadm_ignore_preflight_errors = _Variable(_as_given)
    kubeadm_join_phases_skip = _Variable(_as_given)
    kubeadm_token = _Variable(_text_if_set, _UNSET)
    kubeadm_use_file_discovery = _Variable(_truth, required=True)
    loadbalancer_apiserver = _Variable(_balancer)
    loadbalancer_apiserver_healthcheck_port = _Variable(_number, 0)
    loadbalancer_apiserver_localhost = _Variable(_truth, required=True)
    loadbalancer_apiserver_port = _Variable(_number, 0)
    populate_loadbalancer_apiserver_to_hosts_file = _Variable(_truth, required=True)
    populate_localhost_entries_to_hosts_file = _Variable(_truth)

    # The kubelet and kube-proxy
    eviction_hard = _Variable(_mapping)
    kube_proxy_deployed = _Variable(_truth, True, required=True)
    kube_proxy_ipvs_modules = _Variable(_texts, required=True)
    kube_proxy_mode = _Variable(_text)
    kube_proxy_remove = _Variable(_truth)
    kubelet_cgroup_driver = _Variable(_text)
    kubelet_config_extra_args = _Variable(_as_given)
    kubelet_fail_cgroup_v1 = _Variable(_flag, True, required=True)
    kubelet_healthz_port = _Variable(_number, 10248)
    kubelet_systemd_hardening = _Variable(_truth)

    # The pod network
    calico_datastore = _Variable(_text)
    calico_ipip_mode = _Variable(_text)
    calico_pool_blocksize = _Variable(_text)
    calico_pool_cidr = _Variable(_text)
    calico_pool_name = _Variable(_text)
    calico_vxlan_mode = _Variable(_text)
    cilium_cni_exclusive = _Variable(_flag, True)
    cilium_deploy_additionally = _Variable(_truth)
    cilium_identity_allocation_mode = _Variable(_text, "crd")
    flannel_backend_type = _Variable(_text, "vxlan")
    kube_network_plugin = _Variable(_text, required=True)
    kube_pods_subnet = _Variable(_text, required=True)
    kube_pods_subnet_ipv6 = _Variable(_text)
    kube_pods_subnets = _Variable(_text, required=True)
    kube_service_addresses = _Variable(_text, required=True)
    kube_service_addresses_ipv6 = _Variable(_text)
    kube_service_subnets = _Variable(_text, required=True)

    # DNS
    disable_host_nameservers = _Variable(_truth)
    dns_domain = _Variable(_text, required=True)
    dns_mode = _Variable(_text)
    enable_nodelocaldns = _Variable(_truth)
    kube_resolv_conf = _Variable(_text, "/etc/resolv.conf")
    nameservers = _Variable(_as_given)
    nodelocaldns_ip = _Variable(_text)
    resolvconf_mode = _Variable(_text)
    upstream_dns_servers = _Variable(_as_given)

    # etcd
    cert_management = _Variable(_text, "script")
    etcd_deployment_type = _Variable(_text)
    etcd_kubeadm_enabled = _Variable(_truth)


class RemovalVariables(HostVariables):
    """With those that only remove-node.yml reads. The defaults are for a cluster without kubespray."""

    allow_ungraceful_removal = _Variable(_truth, required=True)
    drain_grace_period = _Variable(_text, -1, required=True)
    drain_retries = _Variable(_number, 0, required=True)
    drain_timeout = _Variable(_text, "360s", required=True)
    etcd_events_cluster_setup = _Variable(_truth)
    kubectl = _Variable(_text)
    reset_nodes = _Variable(_flag, default=True)
    skip_confirmation = _Variable(_flag)
