"""URLs with a secret in one place, for tests that look for it in every output."""

from __future__ import annotations

import string
from typing import TypeVar

from hypothesis import given, settings
from hypothesis import strategies as st

Example = TypeVar("Example")

MARK = "Zq7"
"""Each run of letters in a secret starts with it, so that a piece of one is found too."""

URL_PLACES = {
    "password": "{scheme}://deploy:{secret}@{server}/{file}",
    "password_after_digits": "{scheme}://deploy:9/{secret}/@{server}/{file}",
    "lone_user": "{scheme}://{token}@{server}/{file}",
    "user_without_password": "{scheme}://{token}:@{server}/{file}",
    "oauth_user": "{scheme}://{token}:x-oauth-basic@{server}/{file}",
    "query": "{scheme}://{server}/{file}?sig={value}",
    "query_after_an_at": "{scheme}://{server}/{file}?next=/a@b&sig={value}",
    "bare_query": "{scheme}://{server}/{file}?{token}",
    "fragment": "{scheme}://{server}/{file}#access_token={value}",
    "path_parameter": "{scheme}://{server}/{file};jsessionid={word}",
    "password_and_query": "{scheme}://deploy:{secret}@{server}/{file}?sig={value}",
}


def secrets(separators: str) -> st.SearchStrategy[str]:
    word = st.text(string.ascii_letters + string.digits, max_size=6).map(MARK.__add__)
    more = st.lists(st.tuples(st.sampled_from(separators), word).map("".join), max_size=4)
    return st.builds(lambda first, rest: first + "".join(rest), word, more)


def url_secrets(password_separators: str = string.punctuation) -> st.SearchStrategy[dict[str, str]]:
    """What the forms of URL_PLACES take, apart from `scheme`, `server` and `file`."""
    return st.fixed_dictionaries(
        {
            "secret": secrets(password_separators),
            "token": secrets("/+-_."),
            "value": secrets("/+-_.=:%~,;!*'()?"),
            "word": secrets("-_."),
        }
    )


def examples(strategy: st.SearchStrategy[Example], number: int) -> list[Example]:
    """The same ones in each run, for a test that is too slow to be run once for each. The simplest are passed over."""
    drawn: list[Example] = []

    @settings(max_examples=number + 20, derandomize=True, database=None)
    @given(strategy)
    def draw(example: Example) -> None:
        drawn.append(example)

    draw()
    return drawn[-number:]


def leaks(text: str) -> list[str]:
    """The lines that hold a piece of a secret. A host's name may have been put in lower case."""
    return [line for line in text.splitlines() if MARK.lower() in line.lower()]
