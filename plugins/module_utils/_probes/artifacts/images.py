# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Follows an image from its tag to a layer, as a pull would, without pulling it."""

from __future__ import annotations

import hashlib
import re
from typing import Callable, Sequence, TypeVar

from ..._core.tables import Table, list_at, table_at
from ..._http.exchange import Reply
from ..._http.failures import Cause, Failure, FetchError
from ..._http.session import Session
from .fallback import in_turn
from .observation import ImageObservation, Miss
from .reference import Reference
from .registry import Repository, document_in
from .routes import Route

Result = TypeVar("Result")

_DIGEST = re.compile(r"sha(?:256|384|512):[0-9a-f]{64,128}")
_WORD = re.compile(r"[a-z0-9]{1,16}")
_ALSO_RUNS = {"amd64": "386"}
_DEEPEST_INDEX = 3


class _NoSourceError(Exception):
    def __init__(self, misses: Sequence[Miss]) -> None:
        super().__init__()
        self.misses = tuple(misses)


class Pull:
    def __init__(self, session: Session, route: Route, reference: Reference, architecture: str) -> None:
        self._session = session
        self._route = route
        self._reference = reference
        self._architectures = (architecture, _ALSO_RUNS.get(architecture, architecture))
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
        quota_low = _quota_is_low(head)
        if not quota_low:
            try:
                self._descend(resolver, head.headers.get("Docker-Content-Digest", ""))
            except _NoSourceError as error:
                # Kubespray's last resort for docker.io is a web site, which says yes to any HEAD.
                if error.misses[0].failure.cause is Cause.NOT_THE_FILE:
                    raise _NoSourceError((*passed_over, *error.misses)) from None
                raise
        return ImageObservation(
            source=resolver.source.server, misses=passed_over, quota_low=quota_low, ignored=self._route.ignored
        )

    def _descend(self, resolver: Repository, digest: str) -> None:
        sources = [resolver] if self._route.one_source else self._able_to("pull")
        digest = self._reference.digest or digest
        if _DIGEST.fullmatch(digest):
            reply, manifest = self._document(sources, "manifests", digest)
        else:
            reply, manifest = self._document([resolver], "manifests", self._reference.tag)
        platform_known = False
        for _level in range(_DEEPEST_INDEX):
            if "manifests" in manifest:
                entry = self._entry_for_host(reply, manifest)
                platform_known = "platform" in entry
                reply, manifest = self._document(sources, "manifests", _digest_in(reply, entry))
        if manifest.get("schemaVersion") == 1:
            raise reply.error(Cause.INVALID, "has it only in schema 1, which new runtimes reject", certain=False)
        config = table_at(manifest, "config")
        if not platform_known:
            self._require_fit(reply, self._document(sources, "blobs", _digest_in(reply, config))[1])
        # The last layer is the image's own; the others may be in the registry for the sake of other images.
        path = f"blobs/{_digest_in(reply, table_at([config, *list_at(manifest, 'layers')][-1]))}"
        self._first(sources, path, lambda repository: repository.touch(path))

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
        for architecture in self._architectures:
            for entry in entries:
                if _platform(table_at(entry, "platform")) == f"linux/{architecture}":
                    return entry
        for entry in entries:
            if "platform" not in entry:
                return entry
        raise self._misfit(reply, [table_at(entry, "platform") for entry in entries])

    def _require_fit(self, reply: Reply, config: Table) -> None:
        if config.get("architecture") and _platform(config) not in (f"linux/{name}" for name in self._architectures):
            raise self._misfit(reply, [config])

    def _misfit(self, reply: Reply, platforms: Sequence[Table]) -> FetchError:
        # Attestations are listed as unknown/unknown.
        offered = ", ".join(sorted({_platform(platform) for platform in platforms} - {"unknown/unknown"})[:12])
        seen = f"has it for {offered or 'no platform'}, but not for linux/{self._architectures[0]}"
        return reply.error(Cause.ARCHITECTURE, seen)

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


def _quota_is_low(head: Reply) -> bool:
    """Docker Hub counts each GET of a manifest, for all the hosts behind one address. Half is kept for real pulls."""
    limit, left = (
        re.match(r"[0-9]{1,9}", head.headers.get(f"RateLimit-{name}", "")) for name in ("Limit", "Remaining")
    )
    if left and not int(left[0]):
        raise head.error(Cause.RATE_LIMITED, "has no pulls left for this address or login")
    return bool(limit and left and 2 * int(left[0]) < int(limit[0]))


def _platform(table: Table) -> str:
    system, architecture = str(table.get("os") or "linux").lower(), str(table.get("architecture")).lower()
    parts = (system, image_architecture(architecture))
    return "/".join(part if _WORD.fullmatch(part) else "unknown" for part in parts)


def _digest_in(reply: Reply, descriptor: Table) -> str:
    digest = str(descriptor.get("digest"))
    if not _DIGEST.fullmatch(digest):
        raise reply.error(Cause.NOT_THE_FILE, "sent something that is not an image's manifest")
    return digest


def image_architecture(machine: str) -> str:
    """The name that images have for what `uname -m` calls `machine`."""
    if machine.startswith("armv"):
        return "arm"
    return {"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i686": "386"}.get(machine, machine)
