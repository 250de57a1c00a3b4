"""`CHECK:SUBJECT` in a real run."""


def test_one_finding_is_accepted_and_the_next_still_blocks(site):
    site.lose_file("kubelet")
    site.lose_image("pause")
    site.variables["scaleguard_warn_only"] = ["artifact.file:kubel*", "artifact.file:kubeletto"]

    run, report = site.pre_scale("--limit=worker6", "-e", "scaleguard_strict=true", skip=["artifact.*:pod_infra"])

    assert run.exit_code == 0, run.output
    assert report.problems == {("artifact.file", "warn", "not_found"), ("run.input", "warn", "unmatched_entry")}
    assert "scaleguard_warn_only has 'artifact.file:kubeletto', which matches no finding" in run.stdout
    assert "artifact.image:pod_infra" in run.stdout
    assert report.statuses("artifact.image") == {"pass", "skip"}

    site.lose_file("runc")
    run, report = site.pre_scale("--limit=worker6", skip=["artifact.*:pod_infra"])
    assert (run.exit_code, [each["subject"] for each in report.of("artifact.file", "fail")]) == (2, ["runc"])


def test_skipping_the_one_finding_about_a_host_does_not_let_it_pass_unchecked(site, join):
    join("cp1")
    site.control_planes["cp2"] = dict(site.control_planes["cp1"])

    run, report = site.pre_scale("--limit=worker6,cp2", skip=["inventory.operation:kube_control_plane"])

    assert ("run.completed", "unknown", "not_checked") in report.problems, run.output
