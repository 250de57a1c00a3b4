import pytest


@pytest.fixture
def without_python(site):
    """The variables of a host that has no Python. Ansible's shell is what reports that; this one finds none."""
    shell = site.directory / "sh"
    shell.write_text("#!/bin/sh\necho '/bin/sh: 1: /usr/bin/python3: not found' >&2; exit 127\n")
    shell.chmod(0o755)
    return {
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_shell_executable": str(shell),
        "ansible_pipelining": True,
    }
