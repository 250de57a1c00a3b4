---
- name: Check whether the removal would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'pre_remove') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/pre_remove/tasks/main.yml
