"""Servers for what real etcd cannot be made to do, and for the one Kubernetes call that the product makes."""

import contextlib
import json
import socket
import ssl
import threading
from collections import namedtuple
from http.client import HTTPException, parse_headers

from .certificates import Authority

Request = namedtuple("Request", "method path headers body")
SERVICE_ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"


def http_reply(status=200, body=b"", headers=None):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Length": len(body), "Connection": "close", **(headers or {})}
    lines = [f"HTTP/1.1 {status} Fake", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


class FakeServer:
    """Serves a listening socket until the cluster closes, and keeps every Request in `requests`.

    answer(request) gives the bytes to send, an iterable of them, or None to hang. `identity` switches TLS on.
    """

    def __init__(self, cluster, listener, answer, identity=None):
        self.requests = []
        self.answer = answer
        self.port = listener.getsockname()[1]
        self._listener = listener
        self._closed = threading.Event()
        self._context = None
        if identity:
            self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._context.load_cert_chain(*identity)
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()
        cluster.cleanup.callback(self.close)

    def close(self):
        if not self._closed.is_set():
            self._closed.set()
            self._listener.shutdown(socket.SHUT_RDWR)
            self._thread.join()
            self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, connection):
        with contextlib.suppress(OSError, ValueError, HTTPException), contextlib.ExitStack() as stack:
            stack.enter_context(connection).settimeout(30)
            if self._context:
                connection = stack.enter_context(self._context.wrap_socket(connection, server_side=True))
            stream = stack.enter_context(connection.makefile("rb"))
            method, path, _ = stream.readline().decode().split()
            headers = parse_headers(stream)
            request = Request(method, path, headers, stream.read(int(headers.get("Content-Length", 0))))
            self.requests.append(request)
            reply = self.answer(request)
            if reply is None:
                self._closed.wait()
                return
            for chunk in [reply] if isinstance(reply, bytes) else reply:
                if self._closed.is_set():
                    return
                connection.sendall(chunk)


class FakeApiServer(FakeServer):
    """Makes a PodCluster read its wanted size from its StatefulSet's scale, which follows cluster.resize().

    Set `failure` to an HTTP status to have every request get it.
    """

    def __init__(self, cluster):
        self.failure = None
        self._cluster = cluster
        self._path = f"/apis/apps/v1/namespaces/{cluster.namespace}/statefulsets/{cluster.statefulset}/scale"
        self._rotations = 0
        authority = Authority(cluster.dir / "api-server")
        with open(authority.cert) as ca:
            cluster.put_file(f"{SERVICE_ACCOUNT}/ca.crt", ca.read())
        cluster.put_file(f"{SERVICE_ACCOUNT}/namespace", cluster.namespace)
        self.rotate_token()
        gateway = cluster.network.gateway
        super().__init__(cluster, cluster.network.listen(), self._scale, authority.issue("api", [gateway]))
        cluster.env |= {"KUBERNETES_SERVICE_HOST": gateway, "KUBERNETES_SERVICE_PORT": str(self.port)}
        cluster.configure(replicas=None, statefulset=cluster.statefulset)

    def rotate_token(self):
        """Give the pods a new token, and refuse the old one."""
        self._rotations += 1
        self.token = f"service-account-token-{self._rotations}"
        self._cluster.put_file(f"{SERVICE_ACCOUNT}/token", self.token)

    def _scale(self, request):
        status = self.failure
        if not status and request.headers.get("Authorization") != f"Bearer {self.token}":
            status = 401
        if not status and (request.method, request.path) != ("GET", self._path):
            status = 403
        if status:
            return http_reply(status, {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": status})
        size = self._cluster.size
        spec = {"replicas": size} if size else {}  # the real server leaves a zero out
        scale = {"kind": "Scale", "apiVersion": "autoscaling/v1", "spec": spec}
        return http_reply(200, scale | {"status": {"replicas": len(self._cluster.running())}})
