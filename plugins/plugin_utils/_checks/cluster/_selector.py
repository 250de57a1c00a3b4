# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Calico's selector language, such as `zone == "a" && !has(gpu)`."""

from __future__ import annotations

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"""\s*("[^"]*"|'[^']*'|[=!]=|&&|\|\||[!(){},]|[\w./-]+)""")
_DEEPEST = 50


class SelectorError(ValueError):
    pass


def selects(selector: str, labels: Mapping[str, str]) -> bool:
    tokens = _TOKEN.findall(selector)
    if _TOKEN.sub("", selector).strip() or tokens.count("(") > _DEEPEST:
        raise SelectorError
    return not tokens or _Parser(tokens, labels).whole()


class _Parser:
    """Works out the value as it reads. `||` binds least, and `!` most."""

    def __init__(self, tokens: list[str], labels: Mapping[str, str]) -> None:
        self._left, self._labels = tokens[::-1], labels

    def whole(self) -> bool:
        value = self._either()
        if self._left:
            raise SelectorError
        return value

    def _either(self) -> bool:
        value = self._both()
        while self._take("||"):
            value |= self._both()
        return value

    def _both(self) -> bool:
        value = self._operand()
        while self._take("&&"):
            value &= self._operand()
        return value

    def _operand(self) -> bool:
        is_negated = False
        while self._take("!"):
            is_negated = not is_negated
        if self._take("all", "(", ")"):
            return not is_negated
        if self._take("has", "("):
            value = self._next() in self._labels
        elif self._take("("):
            value = self._either()
        else:
            return self._comparison(self._labels.get(self._next())) != is_negated
        if not self._take(")"):
            raise SelectorError
        return value != is_negated

    def _comparison(self, label: str | None) -> bool:
        if self._take("not", "in"):
            return label not in self._set()
        if self._take("in"):
            return label in self._set()
        if self._take("!="):
            return label != self._text()
        tests = {
            "==": str.__eq__,
            "contains": str.__contains__,
            "starts with": str.startswith,
            "ends with": str.endswith,
        }
        for operator, test in tests.items():
            if self._take(*operator.split()):
                text = self._text()
                return label is not None and test(label, text)
        raise SelectorError

    def _set(self) -> set[str]:
        if not self._take("{"):
            raise SelectorError
        texts = set()
        while not self._take("}"):
            texts.add(self._text())
            self._take(",")
        return texts

    def _text(self) -> str:
        token = self._next()
        if token[0] not in "'\"":
            raise SelectorError
        return token[1:-1]

    def _next(self) -> str:
        if not self._left:
            raise SelectorError
        return self._left.pop()

    def _take(self, *tokens: str) -> bool:
        is_next = tuple(self._left[: -len(tokens) - 1 : -1]) == tokens
        if is_next:
            del self._left[-len(tokens) :]
        return is_next
