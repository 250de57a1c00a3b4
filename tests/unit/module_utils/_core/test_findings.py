from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status, check, passed


def test_a_check_that_raises_is_unknown_and_keeps_what_it_found():
    @check("test.broken", "It breaks.", fix="Fix it.")
    def broken():
        yield passed("so far so good")
        raise KeyError("status")

    found = [(each.check, each.status, each.cause) for each in broken()]
    assert found == [("test.broken", Status.PASS, ""), ("test.broken", Status.UNKNOWN, "internal_error")]
