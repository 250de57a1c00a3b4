# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""From PromQL to what it reads."""

from __future__ import annotations

from contextlib import suppress

from .model import Need, Reads, Selector

with suppress(ImportError):  # prometheus.py reports its absence before anything here is called
    import promql_parser as promql

_ABSENCE = ("absent", "absent_over_time")


def reads_of(query: str) -> Reads | Selector:
    """Raises ValueError for what the parser does not know."""
    return _reduced(promql.parse(query))


def _reduced(node: object) -> Reads | Selector:
    match node:
        case promql.VectorSelector():
            return _selector(node)
        case promql.MatrixSelector():
            return _selector(node.vector_selector)
        case promql.ParenExpr() | promql.UnaryExpr() | promql.SubqueryExpr() | promql.AggregateExpr():
            return _reduced(node.expr)
        case promql.Call():
            return Reads(Need.NONE if node.func.name in _ABSENCE else Need.ALL, tuple(map(_reduced, node.args)))
        case promql.BinaryExpr():
            operator, left, right = str(node.op), _reduced(node.lhs), _reduced(node.rhs)
            if operator == "unless":
                right = Reads(Need.NONE, (right,))
            return Reads(Need.ANY if operator == "or" else Need.ALL, (left, right))
    return Reads()


def _selector(node: promql.VectorSelector) -> Reads | Selector:
    def matched(label: str, operator: object) -> str:
        return next((each.value for each in node.matchers.matchers if each.name == label and each.op == operator), "")

    job = matched("job", promql.MatchOp.Equal)
    if name := node.name or matched("__name__", promql.MatchOp.Equal):
        return Selector(name, job=job)
    return Selector(matched("__name__", promql.MatchOp.Re) or ".+", is_pattern=True, job=job)
