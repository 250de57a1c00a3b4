"""The README's picture shows a failing run, loads nothing, and has no path of the machine that made it."""

import re
from xml.etree import ElementTree as ET

import pytest

from tests.lab.state import CHECKOUT
from tests.tools import picture

OUTPUT = """
\x1b[0;31mpre_scale: FAIL for 1 host\x1b[0m
      fix: put <kubelet> on the [bold]mirror

TASK [Stop at the hosts that did not pass] ****
Origin: /home/someone/gate.yml
"""


def words(svg):
    texts = ET.fromstring(svg).iterfind(".//{*}text")
    return " ".join(" ".join(each.text or "" for each in texts).split())


def test_the_summary_is_drawn_as_it_was_printed_and_in_colour():
    svg = picture.svg(OUTPUT)
    assert words(svg).endswith("--limit worker6 pre_scale: FAIL for 1 host fix: put <kubelet> on the [bold]mirror")
    assert "fill: #ff7b72" in svg


@pytest.mark.parametrize("svg", [picture.svg(OUTPUT), picture.PICTURE.read_text()], ids=["new", "committed"])
def test_it_needs_nothing_else_and_names_no_local_path(svg):
    assert "pre_scale: FAIL" in words(svg)
    assert re.findall(r"url\((?!#)|href|@import|@font-face", svg) == []
    assert re.findall(r"(?<!\S)[/~]\S+", words(svg)) == []


def test_the_readme_shows_it():
    assert f"]({picture.PICTURE.relative_to(CHECKOUT)})" in (CHECKOUT / "README.md").read_text()
