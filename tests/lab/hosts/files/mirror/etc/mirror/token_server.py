"""Gives anyone a token to pull, as public registries do. It runs on the mirror, behind nginx."""

import base64
import json
import ssl
import subprocess
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

_HERE = Path(__file__).parent


def _encoded(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _token(scopes: list[str]) -> str:
    certificate = ssl.PEM_cert_to_DER_cert((_HERE / "tokens.crt").read_text())
    header = {"typ": "JWT", "alg": "RS256", "x5c": [base64.b64encode(certificate).decode()]}
    access = [{"type": "repository", "name": scope.split(":")[1], "actions": ["pull"]} for scope in scopes]
    claims = {"iss": "lab", "aud": "mirror", "exp": int(time.time()) + 300, "access": access}
    body = b".".join(_encoded(json.dumps(part).encode()) for part in (header, claims))
    signature = subprocess.check_output(["openssl", "dgst", "-sha256", "-sign", f"{_HERE}/tokens.key"], input=body)
    return (body + b"." + _encoded(signature)).decode()


class Tokens(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        answer = json.dumps({"token": _token(parse_qs(urlsplit(self.path).query).get("scope", []))}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(answer)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 5002), Tokens).serve_forever()
