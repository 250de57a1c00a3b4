"""The relative links of a Markdown page, resolved as GitHub does."""

import re
from collections import Counter
from pathlib import Path

_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"\]\(([^)\s]+)")
_DEFINED = re.compile(r"^\[[^\]]+\]: +(\S+)", re.MULTILINE)


def broken_links(page: Path) -> list[str]:
    prose = re.sub(r"`[^`\n]*`", "", _FENCED.sub("", page.read_text()))
    links = [*_INLINE.findall(prose), *_DEFINED.findall(prose)]
    return [link for link in links if not re.match(r"[a-z]+:", link) and not resolves(link, page)]


def resolves(link: str, page: Path) -> bool:
    name, _hash, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in _anchors(target))


def _anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ +(.*)", _FENCED.sub("", page.read_text()), re.MULTILINE)
    texts = (re.sub(r"\]\([^)]*\)", "", heading).strip().lower() for heading in headings)
    slugs = Counter(re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in texts)
    return {f"{slug}-{number}" if number else slug for slug, count in slugs.items() for number in range(count)}
