# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Generates variables that reach, by many ways, the one thing in which two hosts differ."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from random import Random

FILTER_PLUGIN = """
from jinja2 import pass_context

class FilterModule:
    def filters(self):
        return {"variable_of": pass_context(lambda context, name: context[name])}
"""

# Expressions that give `a` or `b`, by one variable or one fact of the host.
_SOURCES = (
    "site",
    "nested.sites[0]",
    "ansible_kernel",
    "ansible_facts.kernel",
    "ansible_facts['kernel']",
    "ansible_facts.get('kernel')",
    "ansible_facts['ker' ~ 'nel']",
    "(ansible_facts | dict2items | selectattr('key', 'eq', 'kernel') | first).value",
    "ansible_facts.ansible_local.site",
    "hostvars[inventory_hostname].site",
    "hostvars[inventory_hostname]['ansible_facts']['kernel']",
    "(inventory_hostname | extract(hostvars, 'site'))",
    "vars.site",
    "vars['si' ~ 'te']",
    "lookup('vars', 'site')",
    "lookup('ansible.builtin.vars', 'si' + suffix)",
    "lookup('vars', 'absent', default=site)",
    "q('vars', *q('varnames', '^site$'))[0]",
    "('site' | variable_of)",
    "(['site'] | map('variable_of') | first)",
    "('b' if 'other' in group_names else 'a')",
    "only_some | default('a')",
    "größe",
)
# Each holds an expression E, and gives its value.
_EXPRESSIONS = (
    "{'a': {'u': 'a'}, 'b': {'u': 'b'}}[E].u",
    "{'k': {'v': E}}.k.v",
    "{'k': {'j': {'v': 1}}} and E",
    "[[E]][0][0]",
    "('}}' ~ E)[2:]",
    "('%}' ~ E)[2:]",
    '("\'" ~ E)[1:]',
    "(E if 1e3 else nowhere)",
    "(nowhere | default(E))",
    "(E | upper | lower)",
    "dict(k=E).k",
    "lookup('file', directory ~ '/' ~ E)",
    "lookup('items', [E])",
)
_TEMPLATES = (
    "{{ E }}",
    "{{E}}",
    "{{- E -}}",
    "{{\n  E\n}}",
    "{# it's }} a comment #}{{ E }}",
    "{% raw %}{% endraw %}{{ E }}",
    "{% set own = E %}{{ own }}",
    "{% set own %}{{ E }}{% endset %}{{ own }}",
    "{% if E == 'a' %}a{% else %}b{% endif %}",
    "{% for each in [E] %}{{ each }}{% endfor %}",
    "{% macro own(value=E) %}{{ value }}{% endmacro %}{{ own() }}",
    "{% macro own() %}{{ caller() }}{% endmacro %}{% call own() %}{{ E }}{% endcall %}",
    "{% filter lower %}{{ E }}{% endfilter %}",
    "{% with own = E %}{{ own }}{% endwith %}",
    "{% set own = namespace(value=E) %}{{ own.value }}",
    "#jinja2:variable_start_string:'[[[',variable_end_string:']]]'\n[[[ E ]]]",
)
# Each uses the variable V, or the file F, which holds a template.
_USES_OF_VARIABLE = (
    "{{ V }}",
    "{{ lookup('vars', 'V') }}",
    "{{ hostvars[inventory_hostname].V }}",
    "{{ lookup('file', directory ~ '/{{ V }}') }}",
    "{{ lookup('file', 'files/{{ V }}') }}",
    "{{ lookup('env', 'SITE_{{ V }}') }}",
    "{{ lookup('pipe', 'echo {{ V }}') }}",
    "{{ lookup('vars', 'named_{{ V }}') }}",
    "{{ lookup('vars', 'named_' ~ V) }}",
    "{{ lookup('file', directory ~ '/{' ~ '{ V }}') }}",
    "{% set look = lookup %}{{ look('vars', 'V') }}",
)
_USES_OF_FILE = (
    ("T", "{% include 'F' %}"),
    ("T", "{% include ['absent', 'F'] %}"),
    ("T", "{% extends 'F' %}"),
    ("T", "{{ lookup('template', 'F') }}"),
    ("T", "{{ site and lookup('template', 'F', template_vars={'site': 'b'}) }}"),
    ("{% macro value() %}T{% endmacro %}", "{% from 'F' import value with context %}{{ value() }}"),
    ("{% macro value() %}T{% endmacro %}", "{% import 'F' as library with context %}{{ library.value() }}"),
    ("{% set value %}T{% endset %}", "{% from 'F' import value with context %}{{ value }}"),
)
_RESULTS = ("T", "http://mirror/T/x", "1.T", "['T']")


@dataclass
class Generated:
    """Its files go into `directory`, which must be that of the playbook."""

    random: Random
    directory: Path
    variables: dict[str, object] = field(default_factory=dict)

    def common(self) -> dict[str, object]:
        (self.directory / "files").mkdir(exist_ok=True)
        for value in "ab":
            (self.directory / f"files/{value}").write_text(value)
        return {"directory": str(self.directory / "files"), "suffix": "te", "named_a": "a", "named_b": "b"}

    def add(self) -> None:
        """One more variable, and those that it uses."""
        template = self._template(self.random.randrange(3))
        text = template if template.startswith("#") else self.random.choice(_RESULTS).replace("T", template)
        self._variable(self.random.choice((text, text, [text], {"key": {"deeper": text}})))

    def _template(self, depth: int) -> str:
        if not depth:
            expression = self.random.choice(_SOURCES)
            for _level in range(self.random.randrange(3)):
                expression = self.random.choice(_EXPRESSIONS).replace("E", f"({expression})")
            return self.random.choice(_TEMPLATES).replace("E", expression)
        inner = self._template(depth - 1)
        if self.random.random() < 0.6 or inner.startswith("#"):
            return self.random.choice(_USES_OF_VARIABLE).replace("V", self._variable(inner))
        content, use = self.random.choice(_USES_OF_FILE)
        path = self.directory / f"{self.random.getrandbits(64):x}.j2"
        path.write_text(content.replace("T", inner))
        return use.replace("F", path.name)

    def _variable(self, value: object) -> str:
        name = f"v{len(self.variables)}"
        self.variables[name] = value
        return name
