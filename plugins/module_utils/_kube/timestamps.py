# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The API's timestamps."""

from __future__ import annotations

import re
from datetime import datetime

_RFC_3339 = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)")


def parse_time(text: str | None) -> float | None:
    """Whole seconds since the epoch, or None for what the API server would not read as a time either."""
    found = _RFC_3339.fullmatch(text or "")
    try:
        return datetime.strptime(found[1] + found[2], "%Y-%m-%dT%H:%M:%S%z").timestamp() if found else None
    except ValueError:
        return None
