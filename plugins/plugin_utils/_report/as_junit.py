# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report for CI servers: a test suite for each host and one for the cluster, and a test case for each finding."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...module_utils._core.findings import Finding, Status
from ...module_utils._core.wording import printable
from .model import Report

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(report: Report) -> str:
    root = Element("testsuites", name=report.stage, time=f"{report.seconds:.2f}")
    blocking = {(each.check, each.message, host) for each in report.blocking for host in each.hosts or ("",)}
    suites: dict[str, Element] = {}
    for finding in report.findings:
        for host in finding.hosts or ("",):
            name = printable(f"{report.stage}.{host or report.place(finding)}")
            if name not in suites:
                suites[name] = SubElement(root, "testsuite", name=name, timestamp=f"{report.started:%Y-%m-%dT%H:%M:%S}")
            case = SubElement(
                suites[name], "testcase", classname=name, name=printable(f"{finding.check} {finding.subject}".strip())
            )
            _result(case, finding, blocks=(finding.check, finding.message, host) in blocking)
    for element in (root, *suites.values()):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.attrib.update({count: str(len(element.findall(f".//{tag}"))) for count, tag in _COUNTS.items()})
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _result(case: Element, finding: Finding, *, blocks: bool) -> None:
    message = printable(finding.message)
    text = f"{finding.status.name}: {message}" + (f"\nfix: {printable(finding.fix)}" if finding.fix else "")
    if blocks:
        tag = "error" if finding.status is Status.UNKNOWN else "failure"
        SubElement(case, tag, message=message, type=printable(finding.cause)).text = text
    elif finding.status is Status.SKIP:
        SubElement(case, "skipped", message=message)
    else:
        SubElement(case, "system-out").text = text
