---
- name: Check the new hosts and the cluster
  scaleguard.kube.stage:
    name: pre_scale
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true
  delegate_to: localhost
  register: __scaleguard_gate

- name: Run the checks also under a condition
  ansible.builtin.import_tasks: ../../internal/tasks/first_host.yml
  vars:
    __scaleguard_stage: pre_scale

- name: Stop what did not pass
  ansible.builtin.import_tasks: ../../internal/tasks/gate.yml

- name: Keep the groups that kubespray makes at run time
  ansible.builtin.import_tasks: ../../internal/tasks/groups.yml
