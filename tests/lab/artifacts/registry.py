"""The script of a registry that holds small images in memory."""

from __future__ import annotations

import hashlib
import json
from urllib.parse import urlsplit

from tests.lab.artifacts.scripted import Answer
from tests.lab.loopback.mirror import Request


class Shelf:
    def __init__(self, api_path: str = "/v2") -> None:
        self.content: dict[str, bytes] = {}
        self._api_path = api_path

    def __call__(self, request: Request) -> Answer:
        body = self.content.get(urlsplit(request.path).path)
        if body is None:
            return Answer(404)
        kind = "index" if b'"manifests"' in body else "manifest"
        typed = {"Content-Type": f"application/vnd.oci.image.{kind}.v1+json"} if "/manifests/" in request.path else {}
        return Answer(200, body, {"Docker-Content-Digest": _digest(body), **typed})

    def push(self, name: str, *architectures: str, index: bool = True) -> str:
        """Publish `repository:tag`, and return its digest. An architecture may have a variant, as in `arm/v7`."""
        repository, tag = name.split(":")
        entries = []
        for architecture in architectures or ("amd64",):
            platform = dict(zip(("os", "architecture", "variant"), ("linux", *architecture.split("/")), strict=False))
            config, layer = (
                self._put(repository, "blobs", platform),
                self._put(repository, "blobs", f"layer {platform}"),
            )
            top: object = {"schemaVersion": 2, "config": {"digest": config}, "layers": [{"digest": layer}]}
            entries.append({"digest": self._put(repository, "manifests", top), "platform": platform})
        if index:
            top = {"schemaVersion": 2, "manifests": entries}
        self._put(repository, "manifests", top, tag)
        return self._put(repository, "manifests", top)

    def lose_layers(self) -> None:
        self.content = {path: body for path, body in self.content.items() if not body.startswith(b'"layer')}

    def _put(self, repository: str, kind: str, document: object, tag: str = "") -> str:
        body = json.dumps(document).encode()
        self.content[f"{self._api_path}/{repository}/{kind}/{tag or _digest(body)}"] = body
        return _digest(body)


def _digest(body: bytes) -> str:
    return f"sha256:{hashlib.sha256(body).hexdigest()}"
