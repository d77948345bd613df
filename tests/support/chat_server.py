"""A scripted chat completions server on loopback."""

import json
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer


class ChatServer(LoopbackServer):
    """`reply(body)` returns the reply's text, or a raw (status, headers, body). `script` replies go first."""

    def __init__(self):
        self.requests, self.headers, self.script = [], [], []
        self.reply = lambda body: "Noted."
        super().__init__(_handler(self))


def completion(text, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def event_stream(text):
    deltas = [({"role": "assistant", "content": text[:3]}, None), ({"content": text[3:]}, None), ({}, "stop")]
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    chunks = [{**chunk, "choices": [{"index": 0, "delta": d, "finish_reason": end}]} for d, end in deltas]
    return (
        "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    )


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(body)
            server.headers.append(self.headers)
            reply = server.script.pop(0) if server.script else server.reply(body)
            if isinstance(reply, str) and body.get("stream"):
                reply = (200, {"Content-Type": "text/event-stream"}, event_stream(reply))
            status, headers, content = (200, {}, completion(reply)) if isinstance(reply, str) else reply
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    return Handler
