---
bugfixes:
  - "artifact.image - logins are chosen, and tokens asked for, as each version of containerd, nerdctl, CRI-O and the kubelet does."
  - "artifact.image - an image's variant and its manifest's ``Content-Type`` count as they do for containerd."
  - "artifact.image - a ``config_path`` list that containerd 2.1 does not read, and ``crio_insecure_registries`` from CRI-O 1.35, no longer pass."
  - "artifact.image - a DaemonSet's ``imagePullPolicy: Always`` counts, and an image that kubespray copies to the host needs no registry there."
  - "artifact.image - where a registry counts pulls, only one host reads each manifest, and too few pulls for the scale-out are a warning."
  - "artifact.image - a CA that is a link in ``/etc/ssl/certs`` is trusted, and TLS works with Flatcar's PyPy."
  - "cluster.settings - the cgroup driver of an installed containerd is that of its default runtime."
  - "post_scale - a DaemonSet is awaited by the tolerations that Kubernetes really adds, and the start-up taints of cluster-autoscaler are known."
