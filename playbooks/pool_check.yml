---
- name: Check a change of node pools
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'pool_check') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/pool_check/tasks/main.yml
