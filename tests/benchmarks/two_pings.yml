---
- name: Start two modules that do nothing
  hosts: all
  gather_facts: false
  tasks:
    - name: Start a module
      ansible.builtin.ping:
      loop: [first, second]
