---
minor_changes:
  - The manual is ordered by task. ``docs/awx.md`` is now ``docs/ci.md``, and ``docs/faults.md`` is ``docs/limits.md``. The README lists all pages.
