import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.toml import TomlError, parse_toml

tomllib = pytest.importorskip("tomllib")

STATEMENTS = [
    "# a comment = [",
    "a = 1",
    "b . 'c.d' = true # why",
    r'"e f" = "tab\t \u00e9 \U0001F600 \" \\ # no comment"',
    r"g = 'C:\path'",
    "h = [\n  'x', # first\n  ['y', \"\"],\n]",
    "i = { j = -2, k.l = [] }",
    'm = """\none \\\n   two "quoted"""" ',
    "n = '''\nit's\n'''",
    '[host."https://mirror:5000"]',
    '  [ host . "https://mirror:5000" . header ]\r',
    "[[registry]]",
    "[[registry.mirror]]",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(STATEMENTS), max_size=8).map(lambda lines: "\n".join([*lines, ""])))
def test_it_agrees_with_tomllib(text):
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        with pytest.raises(TomlError):
            parse_toml(text)
    else:
        assert parse_toml(text) == expected


@pytest.mark.parametrize(
    "line",
    [
        "a = s3cret",
        'a = "s3cret',
        r'a = "\s3cret"',
        "a = 'b' s3cret",
        "[s3cret",
        "s3cret",
        "a = True",
        "a = " + "[" * 2000,
    ],
    ids=lambda line: line[:16],
)
def test_an_error_names_the_line_and_quotes_nothing(line):
    with pytest.raises(TomlError, match=r"^line 2: ") as raised:
        parse_toml(f"fine = 1\n{line}\n")
    assert "s3cret" not in str(raised.value)
