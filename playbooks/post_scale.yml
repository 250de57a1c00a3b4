---
- name: Check whether the scale-out worked
  hosts: "{{ lookup('scaleguard.kube.play_hosts') }}"
  gather_facts: false
  tags: always
  roles:
    - role: scaleguard.kube.post_scale
      run_once: true # or Ansible validates the arguments on each host
