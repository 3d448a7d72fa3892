"""Runs the real nginx on loopback, with the site that is shipped in configs/."""

import http.client
import os
import re
import shutil
import socket
import ssl
import subprocess

import pytest
from conftest import ROOT
from daemon import Client, eventually

SITE_NAME = "rankfold.example.com"


def program(name):
    path = f"{os.defpath}:/usr/sbin:{ROOT}/build/nginx/usr/sbin"
    return shutil.which(name, path=path) or pytest.skip(f"{name} is missing")


class Nginx:
    """For a `with` block. The site needs two replicas, or none: it is then edited as it says."""

    def __init__(self, rankfold, primary, *replicas):
        self.folder = folder = rankfold.directory
        make = f"req -x509 -newkey ed25519 -nodes -subj /CN={SITE_NAME} -keyout privkey.pem"
        make += f" -addext subjectAltName=DNS:{SITE_NAME} -out fullchain.pem"
        subprocess.run(
            [program("openssl"), *make.split()], cwd=folder, check=True, capture_output=True
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

        site = (ROOT / "configs/nginx.conf").read_text()
        if not replicas:
            site = re.sub(r".*:742[12] .*| backup(?=;)", "", site)
        ports = [server.port for server in (primary, *replicas)]
        site = re.sub(r":742(\d)", lambda match: f":{ports[int(match[1])]}", site)
        site = site.replace(" 443 ", f" 127.0.0.1:{self.port} ").replace("/etc/ssl/rankfold", ".")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds) + "access_log off;"
        top = "daemon off; master_process off; pid nginx.pid; events {}"
        rankfold.write("nginx.conf", f"{top} http {{ {paths}\n{site} }}")
        self.process = subprocess.Popen(
            [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        )

    def __enter__(self):
        eventually(lambda: (self.folder / "nginx.pid").exists() or self.process.poll())
        return self

    def __exit__(self, *failure):
        self.process.terminate()
        self.process.wait()

    def client(self, key):
        tls = ssl.create_default_context(cafile=self.folder / "fullchain.pem")

        def connect():
            plain = socket.create_connection(("127.0.0.1", self.port), timeout=30)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.connection.sock = tls.wrap_socket(plain, server_hostname=SITE_NAME)

        client = Client(self.port, key)
        client.connection = http.client.HTTPConnection(SITE_NAME, self.port)
        client.connection.connect = connect
        return client
