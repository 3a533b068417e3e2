"""A website on loopback, whose pages a test edits."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Website(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.asked = {}, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def publish(self, path, title="Old title", text="About tea.", head=""):
        body = f"<title>{title} | Shop</title>{head}<nav>Menu</nav><main><h1>Tea</h1><p>{text}</p></main>"
        self.replies[path] = (200, {"Content-Type": "text/html; charset=utf-8"}, body.encode())

    def handle_error(self, *_):
        """The client hangs up on an oversized page, as it should."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.replies.get(unquote(self.path), (404, {}, b"<title>Lost</title>"))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
