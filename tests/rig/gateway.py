"""A way to ClickHouse that can be cut, or lose the answers to inserts."""

import re
import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_INSERT = re.compile(rb"INSERT.{1,3}INTO.{1,6}(turn|skipped)_rows")


class Gateway(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, clickhouse_url):
        super().__init__(("127.0.0.1", 0), None)
        url = urlsplit(clickhouse_url)
        self._target = url.hostname, url.port
        self.url = clickhouse_url.replace(f"{url.hostname}:{url.port}", f"127.0.0.1:{self.server_address[1]}")
        self.down = False
        self.answers_to_lose = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection(self._target) as server:
            inserting = False
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if self.down or not (data := source.recv(2**16)):
                    return
                if source is server and inserting and self.answers_to_lose > 0:
                    self.answers_to_lose -= 1
                    return
                inserting = source is client and (inserting or _INSERT.search(data))
                (server if source is client else client).sendall(data)

    def close(self):
        self.shutdown()
        self.server_close()
