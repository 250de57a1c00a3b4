---
# With run_once, a condition around the role is tried for the play's first host alone.
- name: Run the checks now, if the task above was skipped
  ansible.builtin.include_tasks: ../../internal/tasks/each_host.yml # by its bare name, a user's own file would be taken
  when: __scaleguard_gate is skipped
  run_once: "{{ __scaleguard_gate is not skipped }}" # noqa: run-once[task]
