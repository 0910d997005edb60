"""Local stand-ins for a package index, a file server and a proxy, which can be told to misbehave."""

import http.server
import os
import socket
import ssl
import threading
from contextlib import contextmanager, suppress


@contextmanager
def serving(answer, certificate=None):
    """The URL of a server that calls `answer(request)` for each request. `certificate` is a file with its key."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):  # the client gave up
                answer(self)

        do_HEAD = do_CONNECT = do_GET

        def reply(self, status, body=b"", length="true"):
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            if length is not None:
                self.send_header("Content-Length", str(len(body) if length == "true" else length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        scheme = "http"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            scheme = "https"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{scheme}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def answering(status):
    """A server that gives every request this status."""
    return serving(lambda request: request.reply(status))


@contextmanager
def closed_port():
    """A URL at which a connection is refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def stalling():
    """A URL at which a connection is accepted and never answered."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def cut_off(monkeypatch):
    """A block without this computer's settings for pip and uv, in which any other host lies behind a dead proxy."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)
    with closed_port() as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("https_proxy", proxy)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_RETRIES", "0")
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        yield
