"""Asks real kubelets which flags and feature gates they accept, and writes the table that `host.kubelet` reads."""

from __future__ import annotations

import json
import re
import ssl
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

from tests.lab import conda
from tests.lab.loopback.process import reserved_port
from tests.lab.state import CHECKOUT

VERSIONS = ("1.29.4", "1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3")
TABLE = CHECKOUT / "plugins/plugin_utils/_plan/kubelet_options.json"


def said(kubelet: Path, *arguments: str) -> str:
    """It reads its flags and gates, and then ends for want of its configuration."""
    result = subprocess.run([kubelet, "--config=/nonexistent", *arguments], capture_output=True, text=True, check=False)
    return result.stdout + result.stderr


def all_gates(scheduler: Path) -> dict[str, tuple[str, bool]]:
    """The stage and default of each. `--help` leaves out the stable ones, and any component's metrics have all."""
    context = ssl._create_unverified_context()  # noqa: SLF001 - it makes a certificate for itself
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=context))
    with reserved_port() as nobody, reserved_port() as port:
        options = (
            *(f"--master=http://127.0.0.1:{nobody}", "--bind-address=127.0.0.1", f"--secure-port={port}"),
            *("--permit-port-sharing", "--leader-elect=false", "--authorization-always-allow-paths=/metrics"),
        )
        with subprocess.Popen([scheduler, *options], stderr=subprocess.DEVNULL) as process:
            try:
                for _attempt in range(120):
                    with suppress(OSError), opener.open(f"https://127.0.0.1:{port}/metrics") as reply:
                        found = re.findall(r'feature_enabled{name="(\w+)",stage="(\w*)"} (\d)', reply.read().decode())
                        return {name: (stage, value == "1") for name, stage, value in found}
                    time.sleep(0.5)
            finally:
                process.kill()
    raise RuntimeError(f"{scheduler} served no metrics")


def accepted(programs: Path) -> dict[str, list[str]]:
    kubelet, gates = programs / "kubelet", all_gates(programs / "kube-scheduler")
    usage = said(kubelet, "--help")
    listed = re.findall(r"(\w+)=true\|false \((\w+) - default=(\w+)\)", usage)
    gates |= {name: (stage, value == "true") for name, stage, value in listed}

    def tried(values: dict[str, bool]) -> str:
        return said(kubelet, f"--feature-gates={','.join(f'{name}={value}' for name, value in values.items())}")

    defaults = {name: value for name, (_stage, value) in gates.items()}
    while unknown := re.findall(r"unrecognized feature gate: (\w+)", tried(defaults)):
        defaults = {name: value for name, value in defaults.items() if name not in unknown}
    settled = (name for name in defaults if gates[name][0] not in ("ALPHA", "BETA"))
    locked = [name for name in settled if "feature is locked" in tried({name: not defaults[name]})]
    return {
        "flags": re.findall(r"(?m)^ {2}(?:-\w, | {4})--([\w-]+)", usage),
        "gates": list(defaults),
        "always_on": [name for name in locked if defaults[name]],
        "always_off": [name for name in locked if not defaults[name]],
    }


def main() -> None:
    """Names that the same versions accept share a line."""
    minors: dict[tuple[str, str], list[str]] = defaultdict(list)
    for version in VERSIONS:
        programs = conda.environment(f"kubernetes-node=={version}", f"kubernetes-server=={version}") / "bin"
        for kind, names in accepted(programs).items():
            for name in names:
                minors[kind, name].append(version.split(".")[1])
    table: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (kind, name), own in sorted(minors.items()):
        table[kind][" ".join(own)].append(name)
    lines = {kind: {key: " ".join(names) for key, names in sorted(rows.items())} for kind, rows in table.items()}
    TABLE.write_text(json.dumps(lines, indent=2) + "\n")


if __name__ == "__main__":
    main()
