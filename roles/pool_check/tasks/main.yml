---
- name: Check the planned change
  scaleguard.kube.stage:
    name: pool_check
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true
  delegate_to: localhost
  register: __scaleguard_gate

- name: Run the checks also under a condition
  ansible.builtin.import_tasks: ../../internal/tasks/first_host.yml
  vars:
    __scaleguard_stage: pool_check

- name: Stop unless it passed
  ansible.builtin.import_tasks: ../../internal/tasks/gate.yml
