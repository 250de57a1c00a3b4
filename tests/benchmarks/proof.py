# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the test pods add to post_scale, for one healthy node."""

from __future__ import annotations

from collections.abc import Iterator

from tests.benchmarks.figure import Figure
from tests.benchmarks.lab_runs import seconds
from tests.lab.hosts import Lab, broken_networks


def figures(lab: Lab, rounds: int) -> Iterator[Figure]:
    with lab.new_host() as host:
        broken_networks.join(lab, host)

        def post_scale(image: str) -> float:
            return seconds(lab, [host], "scaleguard.kube.post_scale", "-e", f"scaleguard_smoke_image={image}")

        post_scale("auto")  # it waits for the node to settle, and has the old node pull the image
        added = [post_scale("auto") - post_scale("none") for _round in range(rounds)]
    yield Figure("what the test pods add to `post_scale`, 1 healthy node", added, at_most=15)
