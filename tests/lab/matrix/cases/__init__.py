"""Every case, in the order of the table."""

from tests.lab.matrix.case import Case, grouped
from tests.lab.matrix.cases import (
    artifacts,
    control_planes,
    hosts,
    inventories,
    joins,
    load_balancers,
    networks,
    oddities,
    reported,
    settings,
    versions,
)

_ON_ONE = (artifacts, joins, versions, inventories, hosts, settings, networks, reported, oddities)
_ON_THREE = (control_planes, load_balancers)
CASES = [case for module in (*_ON_ONE, *_ON_THREE) for case in vars(module).values() if isinstance(case, Case)]
HOSTS = grouped(CASES, lambda case: case.host)
