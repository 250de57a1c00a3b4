---
- name: Join the workers in quarantine, each with its own fault for pods
  hosts: localhost
  gather_facts: false
  vars_files: [../lab/vars.yml]
  tasks:
    - name: Prepare, break and join them side by side
      ansible.builtin.command:
        cmd: "{{ ansible_playbook_python }} -m tests.lab.hosts.broken_networks"
        chdir: "{{ lab_checkout }}"
      changed_when: true
