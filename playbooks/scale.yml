---
- name: Check whether the scale-out would work
  hosts: "{{ lookup('scaleguard.kube.play_hosts', 'scale') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Check the new hosts and the cluster, and gather the facts of the other hosts
      scaleguard.kube.stage:
        name: scale
      run_once: true # noqa: run-once[task]
      any_errors_fatal: true
      delegate_to: localhost
      register: __scaleguard_gate

    - name: Refuse a condition that leaves out the play's first host
      ansible.builtin.fail:
        msg: >-
          Nothing was checked, as a condition on this playbook is false for {{ ansible_play_batch | first }}.
          Choose the hosts with --limit.
      when: __scaleguard_gate is skipped
      run_once: "{{ __scaleguard_gate is not skipped }}" # noqa: run-once[task]
      any_errors_fatal: true

    - name: Keep the facts that kubespray reads of other hosts
      scaleguard.kube.keep_facts:
        facts: "{{ __scaleguard_host.value }}"
      loop: "{{ __scaleguard_gate.gathered | default({}) | dict2items }}"
      loop_control:
        loop_var: __scaleguard_host
        label: "{{ __scaleguard_host.key }}"
      delegate_to: "{{ __scaleguard_host.key }}"
      delegate_facts: true
      run_once: true # noqa: run-once[task]
      any_errors_fatal: true

    - name: Stop what did not pass
      ansible.builtin.import_tasks: ../roles/internal/tasks/gate.yml

    - name: Have the new nodes register with the quarantine taint
      ansible.builtin.set_fact: # noqa: var-naming[pattern] - these are kubespray's variables
        kubelet_config_extra_args: "{{ __scaleguard_kubelet.kubelet_config_extra_args | default(omit) }}"
        kubelet_custom_flags: "{{ __scaleguard_kubelet.kubelet_custom_flags | default(omit) }}"
        kubelet_node_config_extra_args: "{{ __scaleguard_kubelet.kubelet_node_config_extra_args | default(omit) }}"
        kubelet_node_custom_flags: "{{ __scaleguard_kubelet.kubelet_node_custom_flags | default(omit) }}"
      vars:
        __scaleguard_kubelet: "{{ __scaleguard_gate.kubelets[inventory_hostname] }}"
      when: inventory_hostname in __scaleguard_gate.kubelets | default({})
      run_once: "{{ __scaleguard_gate.kubelets | default({}) | length == 0 }}" # noqa: run-once[task]
      any_errors_fatal: true

    - name: Keep the groups that kubespray makes at run time
      ansible.builtin.import_tasks: ../roles/internal/tasks/groups.yml

- name: Add the hosts with kubespray's scale.yml
  ansible.builtin.import_playbook: "{{ lookup('scaleguard.kube.scale_playbook', scaleguard_kubespray_dir | default('')) }}"

- name: Check whether the scale-out worked
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/post_scale/tasks/main.yml
      when: not ansible_check_mode
      vars:
        __scaleguard_before: "{{ __scaleguard_gate.before }}"
        __scaleguard_workers: "{{ __scaleguard_gate.workers }}"
        __scaleguard_new: "{{ __scaleguard_gate.new }}"
        __scaleguard_quarantined: "{{ __scaleguard_gate.kubelets | list }}"
