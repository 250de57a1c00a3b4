---
# What kubespray needs in the lab, beside the addresses, versions and checksums that the lab adds.

# The lab has no Calico, DNS cache, DNS autoscaler or IPVS.
kube_network_plugin: cni
enable_dns_autoscaler: false
enable_nodelocaldns: false
resolvconf_mode: none
kube_proxy_mode: iptables

# The size of the conntrack table is kernel-wide, so kube-proxy must leave it alone.
kube_proxy_conntrack_max_per_core: 0
kube_proxy_conntrack_min: 0

# Root may lack CAP_SYS_RESOURCE, so nothing may raise a limit or lower an OOM score.
containerd_base_runtime_spec_rlimit_nofile: 16384
kubelet_config_extra_args:
  oomScoreAdj: 0
containerd_extra_runtime_args:
  restrict_oom_score_adj: true

# Debian's etcd is a few patch releases older than kubeadm 1.34 asks for.
kubeadm_ignore_preflight_errors: [ExternalEtcdVersion]
