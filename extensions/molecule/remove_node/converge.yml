---
- name: Follow docs/replace.md for a dead worker, and docs/remove.md for a control plane
  hosts: localhost
  gather_facts: false
  vars_files: [../lab/vars.yml]
  vars:
    lab_home: "{{ molecule_ephemeral_directory }}/operator"
    lab_playbook: "{{ lab_command }} playbook {{ lab_home }} -i {{ lab_home }}/inventory -b -e skip_confirmation=true"
  module_defaults:
    ansible.builtin.command:
      chdir: "{{ lab_checkout }}"
  tasks:
    - name: Write the inventory
      ansible.builtin.command: "{{ lab_command }} inventory {{ lab_home }}/inventory replaced"
      changed_when: true

    - name: Try to add the blank host at once
      ansible.builtin.command: >-
        {{ lab_playbook }} scaleguard.kube.scale --limit replaced -e scaleguard_report_dir={{ lab_home }}/too-early
      register: lab_too_early
      failed_when: lab_too_early.rc != 2
      changed_when: false

    - name: Remove the dead node
      ansible.builtin.command: >-
        {{ lab_playbook }} scaleguard.kube.remove_node -e node=replaced
        -e reset_nodes=false -e allow_ungraceful_removal=true -e drain_grace_period=0
        -e scaleguard_report_dir={{ lab_home }}/dead-worker
      changed_when: true

    - name: Add the blank host
      ansible.builtin.command: >-
        {{ lab_playbook }} scaleguard.kube.scale --limit replaced -e scaleguard_report_dir={{ lab_home }}/new-worker
      changed_when: true

    - name: Remove the third control plane
      ansible.builtin.command: >-
        {{ lab_playbook }} scaleguard.kube.remove_node -e node=cp3 -e scaleguard_report_dir={{ lab_home }}/control-plane
      changed_when: true
