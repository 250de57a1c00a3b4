---
minor_changes:
  - The playbooks run fewer tasks for each host, and read the fact cache of thousands of hosts in little memory.
  - pre_scale - with no limit and no list of Nodes, an inventory of more than 25 workers is no longer contacted.
  - The roles join_watch and pool_check document all the variables that they read.
bugfixes:
  - A broken connection variable of the play's first host no longer ends ``scale`` without a report.
  - pre_scale - two tokens with the same id, as after a typing error in the secret, both got the verdict of the first.
  - pre_scale - without kubespray, the images of DaemonSets that select an architecture were not tried.
  - pre_scale - with no limit, a joined worker without ``kubeadm_token`` caused a canary token that nothing used.
  - pre_scale - a runtime pinned to ``latest`` gave a false ``version.drift`` warning.
  - pre_scale - ``-e scaleguard_images=[]`` and an empty ``nvidia_gpu_nodes`` were refused.
  - post_scale - a host that trusts an earlier certificate of the cluster's renewed CA was said to be of another cluster.
  - The kubectl of a Flatcar control plane is found where the inventory leaves ``bin_dir`` alone.
