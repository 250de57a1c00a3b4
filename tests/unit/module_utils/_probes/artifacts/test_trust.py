# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

import ssl

from ansible_collections.scaleguard.kube.plugins.module_utils._http.trust import Trust, tls_context
from tests.lab.certificates import certificate


def test_the_systems_files_are_named_as_texts_since_flatcars_pypy_takes_no_path(tmp_path, monkeypatch):
    (tmp_path / "bundle.pem").write_text(certificate())
    named = []
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda _context, path: named.append(path))

    tls_context(Trust(go=True, ssl_cert_file=str(tmp_path / "bundle.pem")))

    assert {type(path) for path in named} == {str}
