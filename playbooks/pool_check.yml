---
- name: Check a change of node pools
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'pool_check') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: scaleguard.kube.pool_check
        rolespec_validate: false # the stage checks its variables itself, without a task for each host
