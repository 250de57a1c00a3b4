---
- name: Check whether the removal would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'pre_remove') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: scaleguard.kube.pre_remove
        rolespec_validate: false # the stage checks its variables itself, without a task for each host
