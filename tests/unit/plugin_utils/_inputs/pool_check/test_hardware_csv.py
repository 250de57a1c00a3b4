import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pool_check.formats.hardware_csv import (
    read_hardware,
)
from tests.lab.pools import HEADER, SECRET, csv_row, hardware_csv

CLEAN = hardware_csv(2)


@pytest.fixture
def read(tmp_path):
    def save_and_read(content):
        (tmp_path / "hardware.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_hardware(str(tmp_path / "hardware.csv"))

    return save_and_read


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (CLEAN, ""),
        (CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", "\n\n"), ""),
        (CLEAN.replace(SECRET, '"a,""b""\nc"'), ""),
        (CLEAN.replace(SECRET, "sé").encode("cp1252"), ""),
        (CLEAN.replace("type=cp", " type = cp "), ""),
        ("\ufeff" + CLEAN, "1: a byte-order mark"),
        (CLEAN.replace(",", ";"), "1: semicolons"),
        (CLEAN.replace("\n", "\r"), "1: lines that end in a carriage return"),
        (CLEAN.replace("mac", "MAC"), "1: upper case or spaces in the header's names for mac"),
        (CLEAN.replace("node2", "node2 "), "3: hostname has spaces around it"),
        (CLEAN + ",,,,,,,,,,\n", "4: a row of empty cells"),
    ],
)
def test_a_saved_form_gives_the_same_rows_and_says_if_eks_anywhere_rejects_it(read, content, fault):
    listed = read(content)
    assert [(row.hostname, row.labels) for row in listed.rows] == [("node1", {"type=cp"}), ("node2", {"type=cp"})]
    assert [f"{line}: {text}"[: len(fault)] for line, text in listed.faults] == ([fault] if fault else [])


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("node2", "Node_2", "hostname is not a lower-case DNS name"),
        ("node2", "node1", "hostname is the same as in line 2"),
        (":02,", ":01,", "mac is the same as in line 2"),
        ("192.0.2.2,", "192.0.2.256,", "ip_address is not an IP address"),
        ("type=cp", "cp", "labels is not key=value pairs with | between them"),
        ("/dev/sda", "sda", "disk is not a device such as /dev/sda"),
        (SECRET, "", "bmc_password is empty"),
        (SECRET, f"a,{SECRET}", "12 cells, where the header has 11"),
        (SECRET, f'a"{SECRET}', "a quotation mark in a cell that is not itself in quotation marks"),
        (f"{SECRET},02:00:00:00:00:02", f"02:00:00:00:00:02,{SECRET}", "mac is not a MAC address"),
        (f"node2,198.51.100.2,admin,{SECRET}", f"{SECRET},node2,198.51.100.2,admin", "bmc_ip is not an IP address"),
    ],
)
def test_a_bad_row_is_named_by_line_and_column_only(read, old, new, fault):
    listed = read("\n".join((HEADER, csv_row(1), csv_row(2).replace(old, new))))
    assert listed.faults == ((3, fault),)
    assert [row.hostname for row in listed.rows] == ["node1"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.encode("utf-16"), "line 1: .*UTF-16.*EKS Anywhere rejects"),
        (csv_row(1), "line 1: expected the header"),
        (CLEAN.replace(",disk", ",drive"), "found no disk"),
        (CLEAN.replace(SECRET, f'"{SECRET}', 1), "line 2: a quotation mark is not closed"),
        (HEADER, "has no row"),
        ("", "expected the header"),
    ],
)
def test_an_unreadable_list_is_an_error(read, content, said):
    with pytest.raises(InputError, match=said) as raised:
        read(content)
    assert SECRET not in str(raised.value)
