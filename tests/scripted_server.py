"""An OpenAI-compatible server on 127.0.0.1 that says what a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = ""  # a str is sent as it is, anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def chat(content, finish_reason="stop", **message):
    """The body of a normal answer."""
    message = {"role": "assistant", "content": content, **message}
    return {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class Server(ThreadingHTTPServer):
    daemon_threads = False

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = replies
        self.requests, self.headers = [], []
        self.busy = self.most_busy = 0
        self.lock, self.closing = threading.Lock(), threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            reply = server.replies[min(len(server.requests), len(server.replies) - 1)]
            server.requests.append(request)
            server.headers.append(self.headers)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        reply = reply(request) if callable(reply) else reply
        reply = Reply(chat(reply)) if isinstance(reply, str) else reply
        server.closing.wait(reply.delay)
        with server.lock:
            server.busy -= 1
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def scripted_server(*replies):
    """Gives the replies in turn, and the last one from then on. Yields a server with `url` and `requests`.

    A reply is a str for a normal chat answer, a Reply for anything else, or a function from the request to either.
    """
    with Server(replies or [Reply("no reply was scripted", 400)]) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
