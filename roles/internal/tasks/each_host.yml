---
- name: Run the stage once for the hosts that the condition lets through
  scaleguard.kube.stage:
    name: "{{ __scaleguard_stage }}"
  any_errors_fatal: true
  delegate_to: localhost
  register: __scaleguard_gate

- name: Stop unless the checks passed
  ansible.builtin.fail:
    msg: The checks did not pass. {{ __scaleguard_gate.why }}
  when: __scaleguard_gate.stop or (__scaleguard_stage == 'join_watch' and __scaleguard_gate.dropped | length > 0)
  any_errors_fatal: true

- name: Drop the hosts that did not pass
  ansible.builtin.fail:
    msg: This host did not pass, and the others go on. The summary above says why.
  when: inventory_hostname in __scaleguard_gate.dropped
  any_errors_fatal: false
