# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the TOML of container runtimes. Python has no reader before 3.11, and new hosts may run 3.8."""

from __future__ import annotations

import re

from ..._core.tables import Table

_SPACE = re.compile(r"[ \t]*")
_GAP = re.compile(r"(?:[ \t\n]|#[^\n]*)*")
_LINE_END = re.compile(r"[ \t]*(?:#[^\n]*)?(?:\n|\Z)")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_BASIC = re.compile(r'"""\n?((?:[^\\]|\\.)*?"{0,2})"""|"((?:[^"\\\n]|\\[^\n])*)"', re.DOTALL)
_LITERAL = re.compile(r"'''\n?(.*?'{0,2})'''|'([^'\n]*)'", re.DOTALL)
_BOOLEAN = re.compile(r"true|false")
_NUMBER_OR_DATE = re.compile(r"[+-]?(?:inf|nan|[0-9][\w:.+-]*(?: [0-9][\w:.+-]*)?)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|[ \t]*\n\s*|(.))")
_ESCAPED = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "\\": "\\", "": ""}
_DEEPEST = 32


class TomlError(ValueError):
    """The message names the line, but quotes nothing of it, as it may hold a password."""


def parse_toml(text: str) -> Table:
    """Tables keep the file's order. Dates and numbers other than integers stay text."""
    return _Parser(text.replace("\r\n", "\n")).document()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def document(self) -> Table:
        root: Table = {}
        table, declared = root, set()
        while self._match(_GAP) and self._at < len(self._text):
            if self._take("[["):
                *parents, name = self._key("]]")
                tables = self._descend(root, parents).setdefault(name, [])
                if not isinstance(tables, list):
                    raise self._error("a key is defined twice")
                table = {}
                tables.append(table)
            elif self._take("["):
                table = self._descend(root, self._key("]"))
                if id(table) in declared:
                    raise self._error("a table is defined twice")
                declared.add(id(table))
            else:
                self._assign(table, 0)
            if not self._match(_LINE_END):
                raise self._error("expected the end of the line")
        return root

    def _assign(self, table: Table, depth: int) -> None:
        *parents, name = self._key("=")
        table = self._descend(table, parents)
        if name in table:
            raise self._error("a key is defined twice")
        table[name] = self._value(depth)

    def _descend(self, table: Table, keys: list[str]) -> Table:
        for key in keys:
            child = table.setdefault(key, {})
            child = child[-1] if isinstance(child, list) and child else child
            if not isinstance(child, dict):
                raise self._error("a key is defined twice")
            table = child
        return table

    def _key(self, end: str) -> list[str]:
        parts: list[str] = []
        while not parts or self._take("."):
            self._match(_SPACE)
            bare = self._match(_BARE_KEY)
            part = bare[0] if bare else self._string()
            if part is None:
                raise self._error("expected a key")
            parts.append(part)
        self._expect(end)
        return parts

    def _value(self, depth: int) -> object:
        if depth > _DEEPEST:
            raise self._error("values are nested too deeply")
        if self._take("["):
            return self._array(depth + 1)
        if self._take("{"):
            return self._inline_table(depth + 1)
        word = self._match(_BOOLEAN)
        if word:
            return word[0] == "true"
        word = self._match(_NUMBER_OR_DATE)
        if word:
            return int(word[0]) if re.fullmatch(r"[+-]?[0-9]{1,19}", word[0]) else word[0]
        string = self._string()
        if string is None:
            raise self._error("expected a value")
        return string

    def _array(self, depth: int) -> list[object]:
        items: list[object] = []
        while self._match(_GAP) and not self._take("]"):
            items.append(self._value(depth))
            if self._match(_GAP) and not self._take(","):
                self._expect("]")
                break
        return items

    def _inline_table(self, depth: int) -> Table:
        table: Table = {}
        while not self._take("}"):
            self._assign(table, depth)
            if not self._take(","):
                self._expect("}")
                break
        return table

    def _string(self) -> str | None:
        literal = self._match(_LITERAL)
        if literal:
            return literal[1] or literal[2] or ""
        basic = self._match(_BASIC)
        return _ESCAPE.sub(self._unescape, basic[1] or basic[2] or "") if basic else None

    def _unescape(self, escape: re.Match[str]) -> str:
        if escape[1] or escape[2]:
            return chr(int(escape[1] or escape[2], 16))
        if (escape[3] or "") not in _ESCAPED:
            raise self._error("a string has an unknown escape")
        return _ESCAPED[escape[3] or ""]

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _take(self, symbol: str) -> bool:
        self._match(_SPACE)
        found = self._text.startswith(symbol, self._at)
        self._at += len(symbol) * found
        return found

    def _expect(self, symbol: str) -> None:
        if not self._take(symbol):
            raise self._error(f"expected '{symbol}'")

    def _error(self, what: str) -> TomlError:
        line = self._text.count("\n", 0, self._at) + 1
        return TomlError(f"line {line}: {what}")
