import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.sysctl import sysctl
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Needs, SystemNeeds
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.model import Rendered

KERNEL = {
    "vm": "max_map_count swappiness",
    "net/ipv4": "ip_forward",
    "net/ipv4/conf/eth0.1": "rp_filter",
    "net/ipv4/vs": "conntrack",
    "net/netfilter": "nf_log_all_netns",
}


def judge(*names, ignores=False, rendered=None, in_file=None):
    return sysctl(
        Needs(system=SystemNeeds(sysctls=names, ignores_unknown_sysctls=ignores, sysctl_file="/etc/sysctl.conf")),
        KERNEL,
        rendered and Rendered(sysctls=rendered),
        in_file,
    )


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("vm.max_map_count", "pass", ""),
        ("vm/max_map_count", "pass", ""),
        ("net.ipv4.conf.eth0/1.rp_filter", "pass", ""),
        ("net/ipv4/conf/eth0.1/rp_filter", "pass", ""),
        ("net.ipv4.conf.lxc*.rp_filter", "pass", ""),
        ("-net.ipv4.no_such_key", "pass", ""),
        ("net.ipv4.no_such_key", "fail", "absent"),
        ("net.ipv4.conf.eth0.1.rp_filter", "fail", "absent"),
        ("net.ipv4", "fail", "absent"),
        ("net.ipv4.vs.no_such_key", "fail", "absent"),
        ("net.bridge.bridge-nf-call-iptables", "fail", "module_not_loaded"),
        ("net.netfilter.nf_conntrack_max", "fail", "module_not_loaded"),
    ],
)
def test_a_setting_must_exist(name, status, cause):
    assert [(each.status.value, each.cause) for each in judge(name)] == [(status, cause)]


def test_each_absent_setting_is_named_with_the_nearest_that_exists():
    first, second = judge("vm.swapiness", "net.ipv4.ip_forward", "fs.may_detach_mounts")
    assert (first.subject, second.subject) == ("vm.swapiness", "fs.may_detach_mounts")
    assert first.fix.endswith("did you mean vm.swappiness?")
    assert "did you mean" not in second.fix


def test_where_kubespray_ignores_it_the_setting_only_has_no_effect():
    assert [each.status.value for each in judge("net.ipv4.no_such_key", ignores=True)] == ["warn"]


def test_without_settings_nothing_is_claimed():
    assert [each.status.value for each in judge()] == ["skip"]


@pytest.mark.parametrize(
    ("name", "loaded_before", "status"),
    [
        ("net.ipv6.conf.all.forwarding", {"dummy"}, "fail"),
        ("net.bridge.bridge-nf-call-iptables", set(), "fail"),
        ("net.bridge.bridge-nf-call-iptables", {"br_netfilter"}, "pass"),
        ("net.netfilter.nf_conntrack_max", {"ip_vs"}, "pass"),
        ("vm.no_such_key", {"br_netfilter"}, "fail"),
    ],
)
def test_what_the_rehearsal_would_set_counts_after_the_modules_that_it_loads(name, loaded_before, status):
    assert [each.status.value for each in judge(rendered={name: frozenset(loaded_before)})] == [status]


def test_what_the_host_has_in_the_file_is_applied_too():
    in_file = ("vm.swappiness", "-net.ipv4.optional", "net.ipv4.tcp_tw_recycle")
    (finding,) = judge(rendered={"net.ipv4.ip_forward": frozenset()}, in_file=in_file)
    assert (finding.status.value, finding.subject) == ("fail", "net.ipv4.tcp_tw_recycle")
    assert finding.message.startswith("/etc/sysctl.conf has")
    assert [each.status.value for each in judge("vm.swappiness", ignores=True, in_file=in_file)] == ["pass"]
