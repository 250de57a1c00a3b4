"""Every case, in the order of the table."""

from tests.lab.matrix.case import Case, grouped
from tests.lab.matrix.cases import artifacts, hosts, inventories, joins, networks, oddities, settings, versions

CASES = [
    case
    for module in (artifacts, joins, versions, inventories, hosts, settings, networks, oddities)
    for case in vars(module).values()
    if isinstance(case, Case)
]
HOSTS = grouped(CASES, lambda case: case.host)
