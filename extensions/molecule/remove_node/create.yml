---
- name: Create the cluster, and the worker that will die
  hosts: localhost
  gather_facts: false
  vars_files: [../lab/vars.yml]
  module_defaults:
    ansible.builtin.command:
      chdir: "{{ lab_checkout }}"
  tasks:
    - name: Bring the lab up with three control planes, unless it is up
      ansible.builtin.command: "{{ lab_command }} up --shape local-proxy"
      changed_when: true

    - name: Join the worker, run workloads on it, and reinstall it under its old Node
      ansible.builtin.command: "{{ ansible_playbook_python }} -m tests.lab.reinstallation replaced"
      changed_when: true
