"""A web server on loopback that keeps what is posted to it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = 503 if self.server.down else 200
        (self.server.refused if self.server.down else self.server.taken).append(body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    """Yields the server, with its `address` and what it has `taken` or, while it was `down`, `refused`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.address, server.down, server.taken, server.refused = f"127.0.0.1:{server.server_port}", False, [], []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
