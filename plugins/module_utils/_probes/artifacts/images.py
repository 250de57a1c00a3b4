# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Follows an image from its tag to a layer, as a pull would, without pulling it."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace
from typing import Callable, Sequence, TypeVar

from ..._core.tables import Table, list_at, table_at
from ..._http.exchange import Reply
from ..._http.failures import Cause, Failure, FetchError
from ..._http.session import Session
from .fallback import in_turn
from .model import Image
from .observation import ImageObservation, Miss
from .platforms import platform_of, platforms_for
from .reference import Reference
from .registry import MANIFEST_TYPES, Repository, document_in
from .routes import Route

Result = TypeVar("Result")

_DIGEST = re.compile(r"sha(?:256|384|512):[0-9a-f]{64,128}")
_DEEPEST_INDEX = 3


class _NoSourceError(Exception):
    def __init__(self, misses: Sequence[Miss]) -> None:
        super().__init__()
        self.misses = tuple(misses)


class Pull:
    def __init__(self, session: Session, route: Route, image: Image, reference: Reference, architecture: str) -> None:
        self._image = image
        self._session = session
        self._route = route
        self._reference = reference
        self._platforms = platforms_for(architecture)
        self._repositories = [Repository(session, source) for source in route.sources]
        self._stalled: dict[Repository, FetchError] = {}

    def probe(self) -> ImageObservation:
        try:
            return self._probe()
        except _NoSourceError as error:
            misses = error.misses
        except FetchError as error:
            misses = (Miss("", error.failure),)
        return ImageObservation(misses=misses, ignored=self._route.ignored)

    def _probe(self) -> ImageObservation:
        for repository in self._repositories:
            # containerd gives up on the whole route when a file that any part of it names is missing.
            trust = repository.source.client.trust
            if not self._route.one_source and (trust.ca or trust.client):
                self._session.tls(trust)
        path = f"manifests/{self._reference.version}"
        able = self._able_to("pull" if self._reference.digest else "resolve")
        resolver, head, passed_over = self._first(able, path, lambda repository: repository.look_up(path))
        limit, left = _quota(head)
        seen = ImageObservation(
            source=resolver.source.server, misses=passed_over, ignored=self._route.ignored, pulls_left=left
        )
        sources, layer = [resolver] if self._route.one_source else self._able_to("pull"), self._image.layer
        if left is not None and not layer and (self._image.spares_quota or 2 * left < limit):
            return replace(seen, spared=2 * left >= limit, quota_low=2 * left < limit)  # half is kept for real pulls
        try:
            layer, built_for = (layer, "") if layer else self._descend(resolver, sources, head)
            self._first(sources, f"blobs/{layer}", lambda repository: repository.touch(f"blobs/{layer}"))
        except _NoSourceError as error:
            # Kubespray's last resort for docker.io is a web site, which says yes to any HEAD.
            if error.misses[0].failure.cause is Cause.NOT_THE_FILE:
                raise _NoSourceError((*passed_over, *error.misses)) from None
            raise
        is_narrow = self._platforms[0] == "linux/arm64" and built_for.startswith("linux/arm/")
        return replace(seen, layer=layer, only_32_bits=is_narrow)

    def _descend(self, resolver: Repository, sources: Sequence[Repository], head: Reply) -> tuple[str, str]:
        """The digest of a layer of the host's build, and that build's platform."""
        digest = self._reference.digest or head.headers.get("Docker-Content-Digest", "")
        if _DIGEST.fullmatch(digest):
            typed, (reply, manifest) = head, self._document(sources, "manifests", digest)
        else:
            reply, manifest = self._document([resolver], "manifests", self._reference.tag)
            typed = reply
        built_for = ""
        for _level in range(_DEEPEST_INDEX):
            if "manifests" in manifest:
                entry = self._entry_for_host(reply, manifest)
                built_for = platform_of(table_at(entry, "platform")) if "platform" in entry else ""
                reply, manifest = self._document(sources, "manifests", _digest_in(reply, entry))
        if manifest.get("schemaVersion") == 1:
            raise reply.error(Cause.INVALID, "has it only in schema 1, which new runtimes reject", certain=False)
        config = table_at(manifest, "config")
        if not built_for:
            built_for = self._fitting(reply, self._document(sources, "blobs", _digest_in(reply, config))[1])
        if resolver.source.as_containerd and typed.headers.get_content_type() not in MANIFEST_TYPES:
            raise typed.error(
                Cause.NOT_THE_FILE, "sends the manifest without a manifest's Content-Type, which containerd needs"
            )
        # The last layer is the image's own; the others may be in the registry for the sake of other images.
        return _digest_in(reply, table_at([config, *list_at(manifest, "layers")][-1])), built_for

    def _document(self, sources: Sequence[Repository], kind: str, version: str) -> tuple[Reply, Table]:
        def fetch(repository: Repository) -> tuple[Reply, Table]:
            reply = repository.fetch(f"{kind}/{version}")
            document = document_in(reply, "a part of the image")
            algorithm, is_digest, expected = version.partition(":")
            # A schema 1 digest leaves the signature out.
            if (
                is_digest
                and "signatures" not in document
                and hashlib.new(algorithm, reply.body).hexdigest() != expected
            ):
                raise reply.error(Cause.NOT_THE_FILE, "sent a part of the image that does not match its digest")
            return reply, document

        return self._first(sources, f"{kind}/{version}", fetch)[1]

    def _entry_for_host(self, reply: Reply, index: Table) -> Table:
        entries = [table_at(entry) for entry in list_at(index, "manifests")]
        own = [each for each in self._platforms if each.split("/")[1] == self._platforms[0].split("/")[1]]
        for wanted in self._platforms if self._route.takes_32_bits else own:
            for entry in entries:
                if platform_of(table_at(entry, "platform")) == wanted:
                    return entry
        for entry in entries:
            if "platform" not in entry:
                return entry
        raise self._misfit(reply, [table_at(entry, "platform") for entry in entries])

    def _fitting(self, reply: Reply, config: Table) -> str:
        """The platform of an image that no index lists. Only its variant is passed over."""
        own = platform_of(config) if config.get("architecture") else ""
        if own and own.split("/")[:2] not in (each.split("/")[:2] for each in self._platforms):
            raise self._misfit(reply, [config])
        return own

    def _misfit(self, reply: Reply, platforms: Sequence[Table]) -> FetchError:
        # Attestations are listed as unknown/unknown.
        offered = ", ".join(sorted(set(map(platform_of, platforms)) - {"unknown/unknown"})[:12])
        return reply.error(
            Cause.ARCHITECTURE, f"has it for {offered or 'no platform'}, but not for {self._platforms[0]}"
        )

    def _able_to(self, capability: str) -> list[Repository]:
        able = [repository for repository in self._repositories if capability in repository.source.capabilities]
        if not able:
            seen = f"has no server with the capability {capability}"
            raise FetchError(Failure(Cause.CONFIGURATION, f"the route to {self._reference.registry}", seen))
        return able

    def _first(
        self, repositories: Sequence[Repository], path: str, attempt: Callable[[Repository], Result]
    ) -> tuple[Repository, Result, tuple[Miss, ...]]:
        misses: list[Miss] = []

        def unless_stalled(repository: Repository) -> Result:
            if repository in self._stalled:
                raise self._stalled[repository]
            return attempt(repository)

        for repository, outcome in in_turn(unless_stalled, repositories, patience=self._session.patience):
            error = outcome.exception()
            if not isinstance(error, FetchError):
                return repository, outcome.result(), tuple(misses)
            if error.failure.cause is Cause.TIMEOUT:
                self._stalled[repository] = error
            misses.append(Miss(repository.url(path), error.failure))
        raise _NoSourceError(misses)


def _quota(head: Reply) -> tuple[int, int | None]:
    """The limit, and what is left of it. Docker Hub counts each GET of a manifest, for all hosts behind one address."""
    limit, left = (
        re.match(r"[0-9]{1,9}", head.headers.get(f"RateLimit-{name}", "")) for name in ("Limit", "Remaining")
    )
    if left and not int(left[0]):
        raise head.error(Cause.RATE_LIMITED, "has no pulls left for this address or login")
    return (int(limit[0]), int(left[0])) if limit and left else (0, None)


def _digest_in(reply: Reply, descriptor: Table) -> str:
    digest = str(descriptor.get("digest"))
    if not _DIGEST.fullmatch(digest):
        raise reply.error(Cause.NOT_THE_FILE, "sent something that is not an image's manifest")
    return digest
