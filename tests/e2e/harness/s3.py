"""A real S3 server on loopback: SeaweedFS. Tests look at its files through the filer's own API, not through S3."""

import contextlib
import http.client
import itertools
import json
import subprocess
from pathlib import Path
from urllib.parse import quote

from .binaries import etcd_tool
from .certificates import Authority
from .loopback import LoopbackCluster
from .process import Process
from .wait import wait_for

KEY_ID = "test-key"
SECRET = "s3/secret+7f3a"
PARTS = ("master", "volume", "filer", "s3")


def weed():
    return etcd_tool("any").parents[3] / "seaweedfs/bin/weed"


class S3Server:
    """Use it in a `with`. `env` has the product's variables for plain HTTP, and `tls_env` those for HTTPS."""

    def __init__(self):
        self._host = LoopbackCluster(0)  # for its directory, its ports and its clean-up
        self._numbers = itertools.count()

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._host)
            self._start()
            stack.pop_all()
        return self

    def __exit__(self, *error):
        self._host.close()

    def _start(self):
        directory = self._host.dir
        user = {"name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}
        (directory / "s3.json").write_text(json.dumps({"identities": [user]}))
        authority = Authority(directory / "tls")
        identity = authority.issue("s3", ["127.0.0.1"])
        kinds = [f"{part}.port{grpc}" for part in PARTS for grpc in ("", ".grpc")]
        ports = {kind: self._host.reserve_port() for kind in [*kinds, "s3.port.https"]}
        options = ports | {
            "dir": directory,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 2048,
            "volume.max": 1000,
            "filer.localSocket": directory / "filer.sock",
            "filer.saveToFilerLimit": 1024,
            "s3.localSocket": directory / "s3.sock",
            "s3.config": directory / "s3.json",
            "s3.cert.file": identity.cert,
            "s3.key.file": identity.key,
            "s3.port.iceberg": 0,
        }
        command = [weed(), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        for part in PARTS:  # no option moves these
            socket = Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock")
            self._host.cleanup.callback(socket.unlink, missing_ok=True)
        process = Process(command, directory / "weed")
        self._host.cleanup.callback(process.stop)
        self._filer_port = ports["filer.port"]
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        self.env = {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
        secure = f"https://127.0.0.1:{ports['s3.port.https']}"
        self.tls_env = self.env | {"AWS_ENDPOINT_URL": secure, "AWS_CA_BUNDLE": authority.cert}
        wait_for(lambda: self.signed("GET", ""), "the S3 server", interval=0.2, explain=lambda: process.stderr[-3000:])

    def signed(self, method, path):
        """An S3 request without a body. Returns the reply's body."""
        command = ["curl", "-sS", "--noproxy", "*", "--fail-with-body", "-X", method, f"{self.url}/{path}"]
        command += ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{KEY_ID}:{SECRET}"]
        command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
        assert result.returncode == 0, result.stderr + result.stdout
        return result.stdout

    def new_bucket(self):
        name = f"bucket-{next(self._numbers)}"
        self.signed("PUT", name)
        return name

    def _filer(self, method, path, query="", body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._filer_port, timeout=60)) as connection:
            connection.request(method, f"/buckets/{quote(path)}{query}", body, {"Accept": "application/json"})
            reply = connection.getresponse()
            content = reply.read()
        assert reply.status < 300, f"{method} {path}: {reply.status} {content}"
        return content

    def read(self, path):
        """`path` is bucket/key."""
        return self._filer("GET", path)

    def write(self, path, content):
        self._filer("PUT", path, body=content)

    def names(self, path):
        entries = json.loads(self._filer("GET", f"{path}/", "?limit=100000"))["Entries"] or []
        return sorted(entry["FullPath"].rpartition("/")[2] for entry in entries)
