import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.remote import _unreachable

SSH = "Failed to connect to the host via ssh: "


@pytest.mark.parametrize(
    ("result", "cause", "message"),
    [
        (
            {
                "unreachable": True,
                "msg": f"{SSH}Warning: Permanently added 'w1'\r\nroot@w1: Permission denied (publickey).",
            },
            "login",
            "root@w1: Permission denied (publickey).",
        ),
        (
            {"unreachable": True, "msg": f"{SSH}Host key verification failed."},
            "host_key",
            "Host key verification failed.",
        ),
        (
            {"unreachable": True, "msg": f"{SSH}OpenSSH_9.2\ndebug1: sudo\nssh: Could not resolve hostname w1\n"},
            "unreachable",
            "ssh: Could not resolve hostname w1",
        ),
        ({"failed": True, "msg": "Missing sudo password"}, "become", "Missing sudo password"),
        (
            {
                "module_stderr": "sudo: unable to resolve host w1",
                "module_stdout": "/bin/sh: 1: /usr/bin/python3: not found\r\n",
            },
            "no_python",
            "/bin/sh: 1: /usr/bin/python3: not found",
        ),
        (
            {"module_stderr": "Traceback:\n  File x\nMemoryError\nShared connection to w1 closed."},
            "module_failed",
            "MemoryError",
        ),
    ],
)
def test_ansibles_errors_become_a_cause_and_one_line(result, cause, message):
    silence = _unreachable(result)
    assert (silence.cause, silence.message) == (cause, message)
