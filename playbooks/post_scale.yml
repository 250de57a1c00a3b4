---
- name: Check whether the scale-out worked
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'post_scale') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/post_scale/tasks/main.yml
