---
- name: Look for nodes that fail to join
  scaleguard.kube.stage:
    name: join_watch
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true
  delegate_to: localhost
  register: __scaleguard_gate

- name: Run the checks also under a condition
  ansible.builtin.import_tasks: ../../internal/tasks/first_host.yml
  vars:
    __scaleguard_stage: join_watch

- name: Fail unless the checks passed
  ansible.builtin.fail:
    msg: The checks did not pass. {{ __scaleguard_gate.why }}
  when: __scaleguard_gate.stop or __scaleguard_gate.dropped | length > 0
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true
