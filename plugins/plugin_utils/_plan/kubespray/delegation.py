# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Who fetches a worker's artifacts when they go through the controller's cache, and what must be there already.

By the settings:

- `skip_downloads`: the host fetches only its runtime's files, and its runtime pulls pause and the local API proxy.
- `download_force_cache`: `download_delegate` fetches files, nobody pulls, and everything must be in the cache.
- `download_run_once`: `download_delegate` fetches files, and images that are not cached. Everything must be in the
  cache, unless the delegate is in the limit.
- With `download_localhost` too, the controller fetches. The files of any architecture but the first host's must be in
  the cache.

If joined workers are in the limit, the first new host is taken as the one whose files `download_run_once` fetches. The
images that only a control plane needs are not in the plan.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from ....module_utils._probes.artifacts.model import File, Image
from .cache import Cache, Cached, CacheReader, State, file_path
from .downloads import Downloads
from .variables import HostVariables


@dataclass(frozen=True)
class Batch:
    """What one play's run-once tasks fetch. They use the variables of the play's first host."""

    architecture: str
    downloads: Downloads
    reaches_cache: bool
    """Whether it gets to the controller. The delegate sends it only if it is itself a host of that play."""


@dataclass(frozen=True)
class Delegated:
    cache: Cache
    files: tuple[File, ...]
    """What download_delegate fetches, with its own copy as `dest`."""
    images: tuple[Image, ...]


def cache_of(variables: HostVariables) -> Cache:
    return Cache(
        variables.download_cache_dir,
        run_once=variables.download_run_once,
        localhost=variables.download_localhost,
        forced=variables.download_force_cache,
    )


def delegate(
    cache: Cache, downloads: Downloads, architecture: str, batches: Collection[Batch], reader: CacheReader
) -> Delegated:
    items, files, images = [], [], []
    for file in downloads.files:
        if not file.dest:
            continue
        path = file_path(cache.directory, file)
        fetching = [one for one in batches if path in (file_path(cache.directory, its) for its in one.downloads.files)]
        if fetching:
            files.append(replace(file, dest=path))
        arrives = any(batch.reaches_cache for batch in fetching)
        items.append(Cached(file.name, path, State.TO_BE_FETCHED) if arrives else reader.file(cache.directory, file))
    for image in downloads.images:
        item = reader.image(cache.directory, image, architecture)
        # With download_force_cache alone, nobody pulls.
        if item.state is State.MISSING and cache.run_once:
            pulling = [one for one in batches if image.reference in (its.reference for its in one.downloads.images)]
            images += [replace(image, always_pull=True)] if pulling else []
            if batch := next((batch for batch in pulling if batch.reaches_cache), None):
                item = replace(item, state=State.TO_BE_FETCHED, found=batch.architecture)
        items.append(item)
    return Delegated(replace(cache, items=items), tuple(files), tuple(images))
