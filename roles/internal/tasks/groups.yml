---
# The stage has joined them only for itself.
- name: Keep the groups that kubespray makes at run time
  ansible.builtin.group_by:
    key: "{{ __scaleguard_group }}"
  loop: "{{ __scaleguard_gate.groups[group_names | sort | join(',')] | default([]) }}"
  loop_control:
    loop_var: __scaleguard_group
  changed_when: false
  run_once: "{{ __scaleguard_gate.groups | default({}) | length == 0 }}" # noqa: run-once[task]
  delegate_to: localhost
