# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which text Ansible takes for a template."""

from __future__ import annotations

from typing import Any

from ansible import template
from ansible.parsing.dataloader import DataLoader
from ansible.utils.unsafe_proxy import wrap_var

# Since ansible-core 2.19 text is a template only if it is marked as trusted; before, unless it is marked as unsafe.
MARKS_TRUST = hasattr(template, "is_trusted_as_template")

HEADER = "#jinja2:"
"""It starts a template that sets its own delimiters."""


def is_template(value: object) -> bool:
    if not (isinstance(value, str) and ("{{" in value or "{%" in value or "{#" in value or value.startswith(HEADER))):
        return False
    return bool(template.is_trusted_as_template(value)) if MARKS_TRUST else not hasattr(value, "__UNSAFE__")


def as_text(plain: Any) -> Any:
    """Plain data, such as a host's facts, in which Ansible will never see a template."""
    return plain if MARKS_TRUST else wrap_var(plain)


def as_template(text: str) -> Any:
    """Text that was put together from a trusted file, for Ansible to run as a template."""
    return template.trust_as_template(text) if MARKS_TRUST else text


def load_trusted(loader: DataLoader, path: str) -> Any:
    """A YAML file whose templates may be run, as those of a role are."""
    trust = {"trusted_as_template": True} if MARKS_TRUST else {}
    return loader.load_from_file(path, unsafe=True, **trust)
