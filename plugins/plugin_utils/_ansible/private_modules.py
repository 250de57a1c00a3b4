# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The private module, which carries any question to a host.

For each kind of question there is a module that imports only the function that answers it, as a host compiles all that
it is sent.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ansible import constants
from ansible.plugins.loader import module_loader

_SOURCE = """\
#!/usr/bin/python
import functools
import zipimport

# It compiles each file of the payload twice: to learn its path, and to run it.
if hasattr(zipimport, "_compile_source"):
    zipimport._compile_source = functools.lru_cache(maxsize=1)(zipimport._compile_source)

from {entry.__module__} import {entry.__name__}
from {work.__module__} import {work.__name__}

{entry.__name__}({work.__name__})
"""


@cache
def private_module(entry: Callable[..., object], work: Callable[..., object]) -> str:
    """The name of a module that calls `entry(work)`. Both must be functions of module_utils.

    Ansible sends a host all that a module imports, and the host compiles it. So each kind of question gets a copy of
    its own, in the directory that Ansible makes for the run.
    """
    name = f"scaleguard_{work.__name__}"
    # Ansible lists a directory only once, so each copy has its own.
    directory = Path(tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP))
    (directory / f"{name}.py").write_text(_SOURCE.format(entry=entry, work=work), encoding="utf-8")
    module_loader.add_directory(str(directory))
    return f"ansible.legacy.{name}"  # a role of a collection does not look there for a short name
