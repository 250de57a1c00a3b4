---
# What kubespray needs in the lab for containerd 1, beside its version and checksum.

# The template for containerd 1.x has no variable for restrict_oom_score_adj, so it follows the line above it.
containerd_max_container_log_line_size: "16384\n    restrict_oom_score_adj = true"

# In v2.31.0 that template reads `engine` and `root`, which the default of this variable lacks.
containerd_runc_runtime:
  name: runc
  type: io.containerd.runc.v2
  engine: ""
  root: ""
  base_runtime_spec: cri-base.json
  options:
    SystemdCgroup: "true"
    BinaryName: "{{ bin_dir }}/runc"
