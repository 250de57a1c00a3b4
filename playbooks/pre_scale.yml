---
- name: Check whether the scale-out would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', needs_inventory=true) }}"
  gather_facts: false
  tags: always
  roles:
    - role: scaleguard.kube.pre_scale
      run_once: true # or Ansible validates the arguments on each host
