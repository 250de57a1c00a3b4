---
- name: Check a change of node pools
  hosts: "{{ lookup('scaleguard.kube.play_hosts') }}"
  gather_facts: false
  tags: always
  roles:
    - role: scaleguard.kube.pool_check
      run_once: true # or Ansible validates the arguments on each host
