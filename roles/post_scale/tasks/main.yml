---
- name: Wait for the new nodes, and check them
  scaleguard.kube.stage:
    name: post_scale
    before: "{{ __scaleguard_before | default(omit) }}"
    workers: "{{ __scaleguard_workers | default(omit) }}"
    new: "{{ __scaleguard_new | default(omit) }}"
    quarantined: "{{ __scaleguard_quarantined | default(omit) }}"
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true
  delegate_to: localhost
  register: __scaleguard_gate

- name: Run the checks also under a condition
  ansible.builtin.import_tasks: ../../internal/tasks/first_host.yml
  vars:
    __scaleguard_stage: post_scale

- name: Stop what did not pass
  ansible.builtin.import_tasks: ../../internal/tasks/gate.yml

- name: Keep the groups that kubespray makes at run time
  ansible.builtin.import_tasks: ../../internal/tasks/groups.yml
