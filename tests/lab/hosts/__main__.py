"""The command line of the host lab."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable
from pathlib import Path

import yaml

from tests.lab.hosts import lifecycle, programs
from tests.lab.hosts.kubeadm import Part
from tests.lab.hosts.lab import Lab, Shape
from tests.lab.process import LabError, Result

Verb = Callable[[argparse.Namespace], Result | None]
_HOUR = 3600


def _lab(options: argparse.Namespace) -> Lab:
    return lifecycle.attach(options.lab)


def _up(options: argparse.Namespace) -> None:
    """build and start the lab, unless it is up; kubespray builds its cluster if KUBESPRAY_DIR is set"""
    lifecycle.up(options.lab, version=options.version, shape=Shape(options.shape))


def _down(options: argparse.Namespace) -> None:
    """remove the lab; the cache stays"""
    lifecycle.down(options.lab)


def _status(options: argparse.Namespace) -> None:
    """print the lab's paths and hosts as YAML; fail if it is not up"""
    lab = _lab(options)
    status = {
        "namespace": lab.network.namespace,
        "kubeconfig": str(lab.kubeconfig),
        "ssh_config": str(lab.ssh_config),
        "ssh_key": str(lab.ssh_key),
        "hosts": {host.name: host.address for host in lab.hosts()},
    }
    print(yaml.safe_dump(status, sort_keys=False), end="")


def _add(options: argparse.Namespace) -> None:
    """boot fresh hosts"""
    for name in options.hosts:
        print(_lab(options).add_host(name).address, name)


def _remove(options: argparse.Namespace) -> None:
    """delete those of the hosts that exist, and their Nodes"""
    lab = Lab(options.lab or lifecycle.default_name())
    for host in lab.hosts():
        if host.name in options.hosts and lab.is_up:
            lab.remove_host(host)


def _serve(options: argparse.Namespace) -> None:
    """put another version of Kubernetes on the mirror"""
    _lab(options).serve(options.version)


def _prepare(options: argparse.Namespace) -> None:
    """install on a host what `kubeadm join` needs"""
    lab = _lab(options)
    lab.prepare(lab.host(options.host), version=options.version, without=[Part(name) for name in options.without])


def _join(options: argparse.Namespace) -> Result:
    """run `kubeadm join` on a prepared host"""
    lab = _lab(options)
    return lab.join(lab.host(options.host), token=options.token, check=False)


def _run(options: argparse.Namespace) -> Result:
    """run a shell command on a host, as root"""
    return _lab(options).host(options.host).run(" ".join(options.rest), check=False, timeout=_HOUR)


def _kubectl(options: argparse.Namespace) -> Result:
    """run kubectl as the cluster's administrator"""
    return _lab(options).kubectl(*options.rest, check=False, timeout=_HOUR)


def _inventory(options: argparse.Namespace) -> None:
    """write an inventory of the control plane and the given hosts"""
    lab = _lab(options)
    lab.write_inventory(options.directory, [lab.host(name) for name in options.hosts])


def _playbook(options: argparse.Namespace) -> Result:
    """run ansible-playbook in the lab's network; give it absolute paths"""
    return _lab(options).playbook(*options.rest, home=options.home, timeout=_HOUR)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tests.lab.hosts", description="The host lab; see docs/lab.md.")
    parser.add_argument("--lab", help="its name (default: $SCALEGUARD_LAB, else kubespray or kubeadm)")
    verbs = parser.add_subparsers(required=True, metavar="VERB")

    def verb(function: Verb, *positionals: str, passes_on: bool = False) -> argparse.ArgumentParser:
        # A verb that passes its arguments on has no options, or it would take those meant for the other program.
        sub = verbs.add_parser(
            function.__name__.lstrip("_"),
            help=function.__doc__,
            add_help=not passes_on,
            prefix_chars="\0" if passes_on else "-",
        )
        sub.set_defaults(verb=function)
        for name in positionals:
            kind = Path if name in {"directory", "home"} else str
            sub.add_argument(name, type=kind, nargs="*" if name == "hosts" else None)
        if passes_on:
            sub.add_argument("rest", nargs=argparse.REMAINDER, metavar="ARGUMENT")
        return sub

    up = verb(_up)
    up.add_argument("--version", default=programs.KUBERNETES_VERSION, help="of Kubernetes")
    up.add_argument("--shape", default=Shape.SINGLE.value, choices=[shape.value for shape in Shape])
    verb(_down)
    verb(_status)
    verb(_add, "hosts")
    verb(_remove, "hosts")
    verb(_serve, "version")
    prepare = verb(_prepare, "host")
    prepare.add_argument("--version", help="of Kubernetes (default: the cluster's)")
    prepare.add_argument("--without", action="append", default=[], choices=[part.value for part in Part])
    verb(_join, "host").add_argument("--token")
    verb(_run, "host", passes_on=True)
    verb(_kubectl, passes_on=True)
    verb(_inventory, "directory", "hosts")
    verb(_playbook, "home", passes_on=True)
    return parser


def main() -> int:
    options = _parser().parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    try:
        result: Result | None = options.verb(options)
    except LabError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    if result is None:
        return 0
    sys.stdout.write(result.stdout)
    sys.stderr.write(result.stderr)
    return result.exit_code


if __name__ == "__main__":
    sys.exit(main())
