# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's package repositories, and the way that its package manager takes to each."""

from __future__ import annotations

import re
from configparser import ConfigParser
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Iterator, Mapping
from urllib.parse import quote, unquote, urlsplit

from ..._http.model import Environment, Login
from ..._http.trust import Trust

if TYPE_CHECKING:
    from .tree import Tree

_NO = ("0", "no", "false", "off")
_DNF5_DROP_INS = ("/usr/share/dnf5/libdnf.conf.d/*.conf", "/etc/dnf/libdnf5.conf.d/*.conf")
_DNF5_OVERRIDES = ("/usr/share/dnf5/repos.override.d/*.repo", "/etc/dnf/repos.override.d/*.repo")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


@dataclass(frozen=True)
class Repository:
    """It never leaves the host: a URL may hold a secret even in its path."""

    name: str
    urls: tuple[str, ...] = field(repr=False)
    """Its index; any one will do. Empty where the manager's way cannot be followed."""
    proxies: Environment = field(default=Environment(), repr=False)
    login: Login | None = None
    trust: Trust = Trust(go=False)  # noqa: RUF009 - frozen
    optional: bool = False


def apt_repositories(
    tree: Tree, dump: str, given: Environment, files: Mapping[str, str] | None = None
) -> Iterator[Repository]:
    """`dump` is the output of `apt-config dump`; `given` has the proxies that kubespray adds where apt has none.

    `files` are read in place of the host's own.
    """
    own = ("/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources")
    config = {key.lower(): value for key, value in re.findall(r'^(\S+) "(.*)";$', dump, re.MULTILINE)}
    logins = "\n".join(map(tree.text, tree.find("/etc/apt/auth.conf", "/etc/apt/auth.conf.d/*.conf")))
    for file, base, suite in dict.fromkeys(_apt_sources(files or {name: tree.text(name) for name in tree.find(*own)})):
        name, url = f"{suite} in {file}", urlsplit(base)
        if url.scheme not in ("http", "https") or any("auto-detect" in key or "autodetect" in key for key in config):
            yield Repository(name, ())
            continue
        host = url.hostname or ""
        # apt's https method falls back on the settings for http.
        proxies = (
            config.get(f"acquire::{url.scheme}::proxy::{host}"),
            config.get(f"acquire::http::proxy::{host}"),
            config.get(f"acquire::{url.scheme}::proxy"),
            given.https_proxy if url.scheme == "https" else "",
            config.get("acquire::http::proxy"),
            given.http_proxy,
        )
        proxy = next(filter(None, proxies), "")
        tls = {
            key: config.get(f"acquire::https::{host}::{key}", config.get(f"acquire::https::{key}", ""))
            for key in ("verify-peer", "cainfo", "sslcert")
        }
        flat = suite.endswith("/")
        folder = "/".join(
            part for part in (base.rstrip("/"), "" if flat else "dists", suite.strip("/")) if part.strip(".")
        )
        yield Repository(
            name,
            () if tls["sslcert"] or "$(" in folder else (f"{folder}/InRelease", f"{folder}/Release"),
            Environment() if proxy.lower() in ("direct", "false") else Environment(proxy, proxy),
            _login_in(base) or _apt_login(logins, base),
            Trust(go=False, verify=tls["verify-peer"].lower() not in _NO, ssl_cert_file=tls["cainfo"]),
        )


def _apt_sources(files: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    for file in (name for name in files if not name.endswith(".sources")):
        for base, suite in re.findall(r"^\s*deb(?:-src)?\s+(?:\[.*?\]\s*)?(\S+)\s+(\S+)", files[file], re.MULTILINE):
            yield file, base, suite
    for file in (name for name in files if name.endswith(".sources")):
        for stanza in re.split(r"\n\s*\n", re.sub(r"(?m)^#.*\n?", "", files[file])):
            pairs = re.findall(r"^([\w-]+):(.*(?:\n[ \t].*)*)", stanza, re.MULTILINE)
            fields = {key.lower(): value.split() for key, value in pairs}
            if "".join(fields.get("enabled", ())).lower() not in _NO:
                yield from (
                    (file, base, suite) for base in fields.get("uris", ()) for suite in fields.get("suites", ())
                )


def _apt_login(logins: str, base: str) -> Login | None:
    url = urlsplit(base)
    for machine, rest in re.findall(r"\bmachine\s+(\S+)(.*?)(?=\bmachine\s|\Z)", logins, re.DOTALL):
        # An entry without a scheme is for https alone.
        entry = urlsplit(machine if "://" in machine else f"https://{machine}")
        same_place = (entry.scheme, entry.hostname) == (url.scheme, url.hostname) and entry.port in (None, url.port)
        if same_place and f"{url.path}/".startswith(entry.path):
            words = dict(re.findall(r"\b(login|password)\s+(\S+)", rest))
            return Login(words.get("login", ""), words.get("password", ""))
    return None


def _login_in(base: str) -> Login | None:
    url = urlsplit(base)
    return Login(unquote(url.username), unquote(url.password or "")) if url.username else None


def rpm_repositories(
    tree: Tree, known: Mapping[str, str], proxy: str | None, files: Mapping[str, str] | None = None
) -> Iterator[Repository]:
    """Those of dnf and yum. `known` has the variables that they work out themselves.

    `proxy` replaces that of dnf.conf, unless it is None. `files` are read in place of the host's own, enabled or not.
    """
    variables, is_dnf5 = dict(known), tree.path("/usr/bin/dnf").resolve().name == "dnf5"
    for file in tree.find("/usr/share/dnf5/vars.d/*" if is_dnf5 else "/etc/yum/vars/*", "/etc/dnf/vars/*"):
        variables[PurePosixPath(file).name] = tree.text(file).strip()
    main = _main_settings(tree, proxy, is_dnf5=is_dnf5)
    folders = ("/etc/yum.repos.d", *(("/etc/distro.repos.d", "/usr/share/dnf5/repos.d") if is_dnf5 else ()))
    texts = files or {name: tree.text(name) for name in tree.find(*(f"{folder}/*.repo" for folder in folders))}
    overrides = list(_dnf5_sections(tree, _DNF5_OVERRIDES)) if is_dnf5 else []
    for file, text in texts.items():
        for name, own in _sections(text).items():
            for pattern, options in overrides:
                own.update(options if fnmatchcase(name, pattern) else {})
            if files or own.get("enabled", "1").lower() not in _NO:
                yield _rpm_repository(f"{name} in {file}", {**main, **own}, variables)


def dnf_settings(tree: Tree) -> dict[str, str]:
    return _sections(tree.text("/etc/dnf/dnf.conf") or tree.text("/etc/yum.conf")).get("main", {})


def _main_settings(tree: Tree, proxy: str | None, *, is_dnf5: bool) -> dict[str, str]:
    """dnf5 reads its drop-ins first. There Fedora lets it skip a repository that does not answer."""
    main: dict[str, str] = {}
    for name, options in _dnf5_sections(tree, _DNF5_DROP_INS) if is_dnf5 else ():
        main.update(options if name == "main" else {})
    main.update((key, value) for key, value in dnf_settings(tree).items() if key != "proxy" or proxy is None)
    main.pop("enabled", None)
    return {**main, "proxy": proxy} if proxy else main


def _dnf5_sections(tree: Tree, patterns: tuple[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The files of both directories are sorted together, and one in /etc hides another of its name."""
    for _name, file in sorted({PurePosixPath(file).name: file for file in tree.find(*patterns)}.items()):
        yield from _sections(tree.text(file)).items()


def _rpm_repository(name: str, options: Mapping[str, str], variables: Mapping[str, str]) -> Repository:
    def expanded(key: str) -> str:
        return _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), options.get(key, ""))

    bases = expanded("baseurl").replace(",", " ").split()
    urls = (*expanded("metalink").split(), *expanded("mirrorlist").split())
    urls += tuple(f"{base.rstrip('/')}/repodata/repomd.xml" for base in bases)
    followed = "sslclientcert" not in options and all(re.fullmatch(r"https?://[^$]+", url) for url in urls)
    proxy = "" if options.get("proxy") == "_none_" else expanded("proxy")
    if proxy and "proxy_username" in options:
        user, password = (quote(options.get(f"proxy_{key}", ""), safe="") for key in ("username", "password"))
        proxy = proxy.replace("://", f"://{user}:{password}@", 1)
    login = Login(expanded("username"), expanded("password")) if "username" in options else None
    return Repository(
        name,
        urls if followed else (),
        Environment(proxy, proxy),
        login or next(filter(None, map(_login_in, urls)), None),
        Trust(go=False, verify=options.get("sslverify", "1").lower() not in _NO, ssl_cert_file=expanded("sslcacert")),
        optional=options.get("skip_if_unavailable", "0").lower() not in _NO,
    )


def _sections(text: str) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}
