"""The manual: its generated pages are current, and its links lead somewhere."""

import ast
import re

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.checks import check_ids
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import VARIABLES
from tests.lab.state import CHECKOUT
from tests.tools import check_reference, reference, variable_reference
from tests.tools.markdown_links import broken_links, resolves

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted(CHECKOUT.glob("docs/*.md"))]


@pytest.mark.parametrize("generator", [check_reference, variable_reference], ids=lambda each: each.PAGE.name)
def test_a_generated_page_is_current(generator):
    assert generator.PAGE.read_text() == generator.page(), "run make docs"


def test_each_check_has_a_purpose_and_a_remedy():
    rows = re.findall(r"(?m)^\| `([\w.]+)` \| [^|]+\. \| [^|]+\. \|$", check_reference.PAGE.read_text())
    assert sorted(rows) == sorted([*check_ids(), "run.input", "run.ansible"])


def ids_made_in(source):
    for call in (node for node in ast.walk(ast.parse(source.read_text())) if isinstance(node, ast.Call)):
        first = call.args[:1] if ast.unparse(call.func) in ("check", "Declaration", "Finding") else []
        given = (*first, *(each.value for each in call.keywords if each.arg in ("check", "check_id")))
        yield from (each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str))


def test_each_check_id_that_the_code_declares_or_sets_is_in_the_reference():
    """The registry knows only the files in _checks. A module, a stage or the callback can make a finding too."""
    sources = (*CHECKOUT.glob("plugins/**/*.py"), *CHECKOUT.glob("playbooks/**/*.py"))
    made = {check for source in sources for check in ids_made_in(source) if check}
    assert made >= {*check_ids(), "run.completed", "run.input", "run.ansible"}
    assert made == set(re.findall(r"(?m)^\| `([\w.]+)` \|", check_reference.PAGE.read_text()))


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[\w-]+\.md)", (CHECKOUT / "README.md").read_text().partition("## Manual")[2]))
    assert linked == {f"docs/{page.name}" for page in CHECKOUT.glob("docs/*.md")}


def test_each_variable_has_one_row():
    assert sorted(re.findall(r"(?m)^\| `(scaleguard_\w+)` \|", variable_reference.PAGE.read_text())) == sorted(
        VARIABLES
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# The `x_y` step: why?\n## Twice\n## Twice\n```\n# comment\n```\n")
    good = ["other.md", "other.md#the-x_y-step-why", "other.md#twice-1", "#here", "https://example.org/#x"]
    bad = ["gone.md", "other.md#comment", "other.md#twice-2", "#twice"]
    page = tmp_path / "page.md"
    page.write_text("# Here\n`[a](code.md)`\n" + "".join(f"[`a`]({link})\n" for link in good + bad) + "[b]: lost.md\n")
    assert broken_links(page) == [*bad, "lost.md"]


def test_the_pages_that_messages_and_alerts_name_exist():
    sources = [*CHECKOUT.glob("plugins/**/*.py"), *CHECKOUT.glob("roles/**/*.yml")]
    named = {link for source in sources for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", source.read_text())}
    assert "docs/security.md" in named
    assert [link for link in named if not resolves(link, CHECKOUT / "README.md")] == []


def test_the_reference_leaves_out_all_but_the_public_modules():
    documented = {*CHECKOUT.glob("plugins/modules/*.py"), *CHECKOUT.glob("plugins/lookup/*.py")}
    public = {path.stem for path in documented.difference(reference.private_plugins(CHECKOUT))}
    assert public == {"artifact_check", "node_wait", "token_check", "version_check"}
