# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the controller's download cache has what kubespray will copy from it.

Kubespray copies files and images unchecked, so files are compared with their checksums here, and images with the host's
architecture.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.controller_runtime import ControllerRuntime
from ..._inputs.pre_scale.tags import LeftOut
from ..._plan.kubespray.cache import Cache, Cached, State


@check(
    "artifact.cache",
    "What kubespray copies from the controller's cache is there, for the right architecture.",
    fix="Remove a wrong file from `download_cache_dir` and fill the cache again, for one architecture at a time; or "
    "turn off `download_run_once`, `download_localhost` and `download_force_cache`.",
)
def artifact_cache(cache: Cache, left_out: LeftOut | None = None) -> Iterator[Finding]:
    if cache.localhost and not cache.run_once:
        message = "download_localhost is set without download_run_once, which kubespray refuses"
        yield problem(Status.FAIL, "settings", message, fix="set download_run_once: true, or unset download_localhost")
    elif not cache.used:
        yield skipped("not_used", "each host fetches for itself: download_run_once and download_force_cache are off")
    elif left_out and left_out.files and left_out.images:
        yield skipped("left_out", f"with {left_out.options}, scale.yml copies nothing from the cache")
    else:
        yield from (_judge(item, cache) for item in cache.items)


@part_of(artifact_cache)
def puller(runtime: ControllerRuntime, left_out: LeftOut | None = None) -> Iterator[Finding]:
    if left_out and left_out.images:
        return
    pulls = f"with download_localhost the controller pulls images with {runtime.program}"
    if not runtime.is_installed:
        fix = "install it, name another in image_command_tool_on_localhost, or put the images in download_cache_dir"
        yield problem(Status.FAIL, "no_runtime", f"{pulls}, which it lacks", fix=fix, subject=runtime.program)
    elif not runtime.is_usable:
        message = f"{pulls}, and `{runtime.program} images` fails there"
        fix = "start the runtime, and give your user access to it or a way to become root"
        status = Status.FAIL if runtime.refuses_root else Status.WARN
        yield problem(status, "runtime_access", message, fix=fix, subject=runtime.program)


def _judge(item: Cached, cache: Cache) -> Finding:
    if item.state is State.MISSING:
        message = f"{item.path} is not on the controller, and this run will not put it there"
        root = f"the cache in {cache.directory} is incomplete"
        return problem(
            Status.FAIL, "missing", message, fix=_refill(cache), subject=item.name, root=root, path=item.path
        )
    replace = f"remove {item.path}; then {_refill(cache)}"
    if item.state is State.UNREADABLE:
        message = f"{item.path} cannot be read{' as an image archive' if item.is_image else ''}"
        return problem(Status.FAIL, "unreadable", message, fix=replace, subject=item.name, path=item.path)
    if item.is_image and not item.found:
        message = f"{item.path} does not say which architecture it is for; expected {item.wanted}"
        return problem(Status.WARN, "unverified", message, fix=replace, subject=item.name, path=item.path)
    if item.found == item.wanted:
        verb = "is in" if item.state is State.PRESENT else "will be fetched into"
        return passed(f"{verb} the controller's cache", subject=item.name, path=item.path)
    if not item.is_image:
        message = f"{item.path} has {item.found}; expected {item.wanted}, and kubespray would install it unchecked"
        return problem(Status.FAIL, "checksum", message, fix=replace, subject=item.name, path=item.path)
    return problem(
        Status.FAIL,
        "architecture",
        f"{item.path} {'holds' if item.state is State.PRESENT else 'will hold'} {item.found}; expected {item.wanted}",
        fix="add hosts of one architecture at a time, each with its own download_cache_dir, or turn the cache off",
        subject=item.name,
        root=f"the cache in {cache.directory} has {item.found} images",
        path=item.path,
    )


def _refill(cache: Cache) -> str:
    if cache.localhost:
        return "add hosts of one architecture at a time, as kubespray fetches only the first host's files"
    if cache.run_once:
        return (
            "fill download_cache_dir by adding download_delegate to --limit (it must have this architecture), "
            "or set download_localhost: true, or download_run_once: false"
        )
    return "fill download_cache_dir by a run with download_run_once, or set download_force_cache: false"
