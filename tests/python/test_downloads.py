"""HTTPS, from a server on loopback."""

import functools
import http.server
import os
import ssl
import subprocess
import threading

import trustme
from conftest import PROGRAM


def test_the_systems_authorities_are_trusted_and_no_others(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "right.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    (tmp_path / "g.gr").write_text("p sp 2 1\na 1 2 7\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)

    def fetch(store):
        variables = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        variables |= {"SSL_CERT_FILE": store, "MST_CLUSTER_CACHE": "cache"}
        command = [PROGRAM, "run", "job.toml", "--cpu", "--json"]
        return subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/g.gr"
        (tmp_path / "job.toml").write_text(f'[input]\nurl = "{url}"\n[mst]\n')
        refused, trusted = fetch("other.pem"), fetch("right.pem")
        server.shutdown()
    assert refused.returncode == 1 and "certificate" in refused.stderr
    assert '"total_weight":7' in trusted.stdout.replace(" ", ""), trusted.stderr
