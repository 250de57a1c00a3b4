---
- name: Check whether the scale-out would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'pre_scale') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/pre_scale/tasks/main.yml
