---
- name: Check whether the removal would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'remove_gate') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Check the hosts that are to be removed, and the cluster
      scaleguard.kube.stage:
        name: remove_gate
      run_once: true # noqa: run-once[task]
      any_errors_fatal: true
      delegate_to: localhost
      register: __scaleguard_gate

    - name: Refuse a condition that leaves out the play's first host
      ansible.builtin.fail:
        msg: >-
          Nothing was checked or removed, as a condition on this playbook is false for
          {{ ansible_play_batch | first }}. Choose the hosts with -e node=a,b.
      when: __scaleguard_gate is skipped
      run_once: "{{ __scaleguard_gate is not skipped }}" # noqa: run-once[task]
      any_errors_fatal: true

    - name: Stop what did not pass
      ansible.builtin.import_tasks: ../roles/internal/tasks/gate.yml

- name: Remove the hosts with kubespray's remove-node.yml
  ansible.builtin.import_playbook: "{{ lookup('scaleguard.kube.remove_playbook', scaleguard_kubespray_dir | default('')) }}"

- name: Check whether the removal worked
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Wait until the nodes are gone and their workloads are back
      scaleguard.kube.stage:
        name: remove_node
        before: "{{ __scaleguard_gate.before }}"
      when: not ansible_check_mode
      run_once: true # noqa: run-once[task]
      any_errors_fatal: true
      delegate_to: localhost
      register: __scaleguard_outcome

    - name: Fail unless the removal is complete
      ansible.builtin.fail:
        msg: The removal is not complete. {{ __scaleguard_outcome.why }}
      when: not ansible_check_mode and (__scaleguard_outcome.stop or __scaleguard_outcome.dropped | length > 0)
      run_once: true # noqa: run-once[task]
      any_errors_fatal: true
