"""Adds CustomResourceDefinitions and takes them away. The API server does both some time after it has answered."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tests.lab.loopback.api import Api, Object
from tests.lab.process import wait_until

_DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def install(api: Api, *definitions: Object) -> None:
    for each in definitions:
        api.request("POST", _DEFINITIONS, each)
    wait_until(lambda: all(_is_served(api, each) for each in definitions), "the custom resources")


@contextmanager
def installed(api: Api, *definitions: Object) -> Iterator[None]:
    """Their objects go with them, and their names are free again afterwards."""
    install(api, *definitions)
    try:
        yield
    finally:
        for each in definitions:
            api.request("DELETE", f"{_DEFINITIONS}/{each['metadata']['name']}")
        wait_until(lambda: not any(api.answers(_path(each)) for each in definitions), "the custom resources to go")


def _path(definition: Object) -> str:
    spec = definition["spec"]
    return f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"


def _is_served(api: Api, definition: Object) -> bool:
    """Also by discovery, which is updated apart."""
    path = _path(definition)
    group, plural = path.rsplit("/", 1)
    if not (api.answers(path) and api.answers(group)):
        return False
    return any(each["name"] == plural for each in api.get(group)["resources"])
