# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the artifact probes saw. It holds no secret and no server's words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional, Tuple

from ..._http.failures import Failure


@dataclass(frozen=True)
class Download:
    """The outcome for one URL of a file."""

    failure: Optional[Failure] = None
    failed_head: bool = False
    """Whether `failure` is that of kubespray 2.24's HEAD request."""
    checksum: str = ""
    """Of the streamed bytes, as `algorithm:hex`."""
    stream_failure: Optional[Failure] = None


@dataclass(frozen=True)
class FileObservation:
    in_place: bool = False
    downloads: Tuple[Download, ...] = ()
    """One for each of `File.urls`, unless the file is in place."""


@dataclass(frozen=True)
class Miss:
    """A step of an image's route that did not deliver."""

    url: str
    """Empty where no request was made."""
    failure: Failure


@dataclass(frozen=True)
class ImageObservation:
    present: bool = False
    source: str = ""
    """The server that resolved the image. Empty if it cannot be pulled, or is present."""
    misses: Tuple[Miss, ...] = ()
    """In the route's order: why the pull fails or, with a `source`, the mirrors that were passed over."""
    quota_low: bool = False
    """Whether the probe stopped after HEAD, to leave the registry's remaining pulls to the real run."""
    ignored: Optional[Failure] = None
    """A hosts.toml that containerd cannot parse or does not find, and so ignores."""
    pulls_left: Optional[int] = None
    """Where the registry reports a quota."""
    spared: bool = False
    """Whether the probe stopped after HEAD because of `Image.spares_quota`."""
    layer: str = ""
    """The digest of the one that was touched."""
    only_32_bits: bool = False
    """Whether a 64-bit host gets a 32-bit build, which not every arm64 processor runs."""


@dataclass(frozen=True)
class ArtifactObservation:
    """`files` and `images` are in the order of those of the `Artifacts` that were probed."""

    architecture: str
    files: Tuple[FileObservation, ...] = ()
    images: Tuple[ImageObservation, ...] = ()
    checksums_verified: bool = False
