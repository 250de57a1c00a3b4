---
- name: Check whether the scale-out would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', needs_inventory=true) }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: scaleguard.kube.pre_scale
        rolespec_validate: false # the stage checks its variables itself, without a task for each host
