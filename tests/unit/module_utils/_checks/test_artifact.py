import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._checks.artifact import judge_artifacts
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.module_utils._http.failures import Cause, Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import (
    Artifacts,
    Engine,
    File,
    Image,
    Runtime,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.observation import (
    ArtifactObservation,
    Download,
    FileObservation,
    ImageObservation,
    Miss,
)

FILE = File("runc", "https://mirror/runc", "sha256:" + "0" * 64, variable="runc_download_url")
IMAGE = Image("pause", "mirror/pause:3", variable="pod_infra_image_repo")


def failing(failure, runtime=None):
    files, images = (FileObservation(downloads=(Download(failure),)),), (ImageObservation(misses=(Miss("", failure),)),)
    artifacts = Artifacts(files=(FILE,), images=(IMAGE,), runtime=runtime)
    return judge_artifacts(artifacts, ArtifactObservation("amd64", files, images, checksums_verified=True))


@pytest.mark.parametrize(("verified", "cause"), [(False, "not_asked"), (True, "no_checksums")])
def test_each_check_with_nothing_to_do_skips_once(verified, cause):
    findings = judge_artifacts(Artifacts(), ArtifactObservation("amd64", checksums_verified=verified))
    assert {finding.check: finding.status for finding in findings} == dict.fromkeys(
        ("artifact.file", "artifact.checksum", "artifact.image"), Status.SKIP
    )
    assert [finding.cause for finding in findings] == ["no_files", cause, "no_images"]


@pytest.mark.parametrize("runtime", [None, *map(Runtime, Engine)], ids=lambda it: it and it.engine.value)
@pytest.mark.parametrize("cause", Cause)
def test_every_fix_names_a_variable_or_a_file(cause, runtime):
    file, _checksum, image = failing(Failure(cause, "mirror", "misbehaved"), runtime)
    assert (file.cause, image.cause) == (cause.value, cause.value)
    assert all(any(sign in finding.fix for sign in ("_", "hosts.toml", "`")) for finding in (file, image))


def test_a_dead_server_is_the_root_of_all_three_checks():
    findings = failing(Failure(Cause.REFUSED, "mirror", "refused the connection"))
    assert [finding.status for finding in findings] == [Status.FAIL, Status.UNKNOWN, Status.FAIL]
    assert {finding.root for finding in findings} == {"mirror refused the connection"}


def test_a_missing_file_is_reported_once():
    file, checksum, _image = failing(Failure(Cause.NOT_FOUND, "mirror", "answered 404", 404))
    assert (file.status, checksum.status) == (Status.FAIL, Status.SKIP)
