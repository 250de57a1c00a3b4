import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._core.durations import (
    parse_duration,
    parse_timeout,
    spoken,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [(90, 90), ("90", 90), ("90s", 90), (" 5M ", 300), ("1h30m", 5400), ("1h 30m", 5400), ("500ms", 0.5), (1.5, 1.5)],
)
def test_durations_as_people_type_them(typed, seconds):
    assert parse_duration(typed, "x") == seconds


@pytest.mark.parametrize("typed", ["", "soon", "-5", "5 parsecs", "1m30", True, "inf", "nan"])
def test_anything_else_names_the_option(typed):
    with pytest.raises(InputError, match="scaleguard_probe_timeout is"):
        parse_duration(typed, "scaleguard_probe_timeout")


def test_a_timeout_of_zero_is_refused():
    with pytest.raises(InputError, match="more than 0"):
        parse_timeout("0s", "x")


@given(st.integers(0, 999), st.integers(0, 59), st.integers(0, 59))
def test_parts_add_up(hours, minutes, seconds):
    assert parse_duration(f"{hours}h{minutes}m{seconds}s", "x") == hours * 3600 + minutes * 60 + seconds


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.5, "0.5 s"), (119, "119 s"), (299, "4 min"), (86399, "23 h"), (3e5, "3 days")]
)
def test_spoken(seconds, text):
    assert spoken(seconds) == text


@given(st.text("0123456789.smhd -+e", max_size=12) | st.text())
def test_any_text_is_refused_or_is_a_time_that_can_be_waited(text):
    try:
        seconds = parse_timeout(text, "x")
    except InputError:
        return
    assert 0 < seconds < float("inf")
