---
- name: Watch for nodes that fail to join
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'join_watch') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  # The role judges the whole inventory from any one host, so the play ends after the first.
  serial: 1
  tasks:
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/join_watch/tasks/main.yml

    - name: Leave out the other hosts
      ansible.builtin.meta: end_play
