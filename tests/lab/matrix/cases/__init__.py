"""Every case, in the order of the table.

The checks were chosen from 114 public reports, mostly of kubespray's and kubeadm's trackers. Their model-labelled
causes, with the number of reports: host platform (8), CNI configuration (7), DNS and resolvers (7), fact cache (6),
discovery (6), image pulls (6), network path (6), defects of scale.yml (6), cgroups (5), duplicate identity (5), Ready
but unusable (5), architecture (4), old nodes disrupted (4), etcd client certificates (4), expired token (4), wrong
control-plane host (3), controller's tools (3), dead inventory host (3), file downloads (3), inventory shape (3),
package manager (3), signer (3), version pins (3), leftovers (2), pod ranges (2), version skew (2), clock (1).
"""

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
