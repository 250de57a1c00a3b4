---
bugfixes:
  - pre_scale - ``cluster.health`` looks for ``kubeadm`` on the first control plane in the new host's ``bin_dir``, where kubespray runs it.
  - pre_scale - ``host.runtime`` names a missing ``overlay`` module also for Docker and for a runtime that the host brings.
  - pre_scale - ``artifact.cache`` fails if the controller's runtime does not answer even root.
  - pre_scale - ``node_taints`` as a text fails on the releases of kubespray that stop at it.
  - pre_scale - the images of a DaemonSet that only a start-up taint holds back are tried.
  - pre_scale - an API port that is closed at every control plane is shown as one fault.
  - post_scale - cluster DNS is tried also where its Service lacks the label ``k8s-app=kube-dns``.
  - scale - without ``--limit``, a reinstalled host whose old Node still exists is verified as a new one.
