"""Breaks one task or template of a kubespray at a time, and keeps every line where it was."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import yaml
from ansible.playbook.handler import Handler

UNDEFINED = "planted_and_undefined"


@dataclass(frozen=True)
class Mutation:
    task: str
    """Its file and line."""
    kind: str
    file: str
    text: str
    template_line: int = 0


def defines_anchor(checkout: Path, place: str) -> bool:
    """Such a task cannot be written anew without breaking the others in its file."""
    file, _colon, line = place.rpartition(":")
    source = (checkout / file).read_text()
    node = _task_at(yaml.compose(source), int(line) - 1)
    anchors = (each.start_mark.index for each in yaml.scan(source) if isinstance(each, yaml.AnchorToken))
    return any(node.start_mark.index <= index < node.end_mark.index for index in anchors)


def mutate(checkout: Path, place: str, random: Random) -> Mutation:
    """One of the ways in which the task at `place` can be broken."""
    file, _colon, line = place.rpartition(":")
    source = (checkout / file).read_text()
    node = _task_at(yaml.compose(source), int(line) - 1)
    task = yaml.safe_load(yaml.serialize(node))
    module = next(key for key in task if key not in Handler.fattributes and not key.startswith("with_"))
    arguments = task[module]
    renders = module.endswith("template") and isinstance(arguments, dict)
    template = (checkout / file).parents[1] / "templates" / str(arguments.get("src")) if renders else None
    kinds = ["condition", "argument", *(["assertion"] * 2 if module.endswith("assert") else [])]
    kind = random.choice([*kinds, *(["template"] * 4 if template and template.is_file() else [])])
    if kind == "template" and template:
        text = template.read_text().rstrip("\n") + f"\n{{{{ {UNDEFINED} }}}}\n"
        return Mutation(place, kind, str(template.relative_to(checkout)), text, text.count("\n"))
    if kind == "assertion":
        arguments["that"] = [*_listed(arguments["that"]), "1 == 2"]
    elif kind == "argument" and isinstance(arguments, str) and "include" not in module:
        task[module] = f"{arguments} {{{{ {UNDEFINED} }}}}"
    elif kind == "argument" and isinstance(arguments, dict) and "include" not in module:
        arguments[random.choice(list(arguments))] = f"{{{{ {UNDEFINED} }}}}"
    else:
        kind, task["when"] = "condition", [*_listed(task.get("when")), f"{UNDEFINED} == 1"]
    written = yaml.safe_dump(task, default_flow_style=True, width=10**6, sort_keys=False, default_style='"').strip()
    start, end = node.start_mark.index, node.end_mark.index - node.end_mark.column
    return Mutation(place, kind, file, source[:start] + written + "\n" * source.count("\n", start, end) + source[end:])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _task_at(node: Any, line: int) -> Any:
    if isinstance(node, yaml.MappingNode) and node.start_mark.line == line:
        return node
    children = [value for _key, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
    return _task_at([each for each in children if each.start_mark.line <= line][-1], line)
