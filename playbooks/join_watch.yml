---
- name: Watch for nodes that fail to join
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'join_watch') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  # The role judges the whole inventory from any one host, so the play ends after the first.
  serial: 1
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: scaleguard.kube.join_watch
        rolespec_validate: false # the stage checks its variables itself

    - name: Leave out the other hosts
      ansible.builtin.meta: end_play
