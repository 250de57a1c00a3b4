---
- name: Stop at the hosts that did not pass
  ansible.builtin.fail:
    msg: The checks did not pass. {{ __scaleguard_gate.why }}
  when: inventory_hostname in __scaleguard_gate.blamed
  # Skipping a task takes time for each host.
  run_once: "{{ __scaleguard_gate.blamed | default([]) | length == 0 }}" # noqa: run-once[task]
  delegate_to: localhost
  any_errors_fatal: true

# For a finding about no host of the play, and for a strategy that has no any_errors_fatal.
- name: Stop unless the checks passed
  ansible.builtin.fail:
    msg: The checks did not pass. {{ __scaleguard_gate.why }}
  when: __scaleguard_gate.stop
  run_once: true # noqa: run-once[task]
  any_errors_fatal: true

- name: Drop the hosts that did not pass
  ansible.builtin.fail:
    msg: This host did not pass, and the others go on. The summary above says why.
  when: inventory_hostname in __scaleguard_gate.dropped
  run_once: "{{ __scaleguard_gate.dropped | default([]) | length == 0 }}" # noqa: run-once[task]
  delegate_to: localhost
  any_errors_fatal: false
