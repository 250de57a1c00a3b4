"""token.signer by the controller manager's flags, which the loopback cluster has no pod to show."""

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._checks.token import signer
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.control_plane import ControllerManager
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.state import ClusterState
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.tokens import Signatures


def judged(controllers, *, signatures=(), file_discovery=False, **manager):
    flags = controllers and tuple(controllers.split(","))
    state = ControllerManager(**{"lease_age": 1, "controllers": flags, "signs_certificates": bool(flags), **manager})
    findings = signer(
        ClusterState(controller_manager=state, signatures=Signatures(*signatures)), file_discovery=file_discovery
    )
    return {each.subject: (each.status.value, each.cause) for each in findings if each.status.value != "pass"}


@pytest.mark.parametrize(
    ("controllers", "options", "expected"),
    [
        ("*,bootstrapsigner,tokencleaner", {}, {}),
        ("*,bootstrap-signer-controller", {"lease_age": None}, {}),
        ("*", {}, {"tokens": ("fail", "disabled")}),
        ("*", {"file_discovery": True}, {}),
        ("*,bootstrapsigner,-csrapproving", {}, {"certificates": ("fail", "disabled")}),
        ("bootstrapsigner", {}, {"certificates": ("fail", "disabled")}),
        ("*,bootstrapsigner", {"signs_certificates": False}, {"certificates": ("fail", "no_key")}),
        ("*,bootstrapsigner", {"unsigned_requests": ("csr-1",)}, {"certificates": ("fail", "not_signing")}),
        ("*,bootstrapsigner", {"signatures": ((), ("abcdef",))}, {"tokens": ("fail", "not_signing")}),
        (None, {"signatures": (("abcdef",), ()), "signed_requests": 1}, {}),
        (None, {}, {"tokens": ("skip", "no_evidence"), "certificates": ("skip", "no_evidence")}),
        (None, {"lease_age": None}, {"lease": ("unknown", "not_found")}),
    ],
)
def test_signer(controllers, options, expected):
    assert judged(controllers, **options) == expected
