"""Chat completions, Responses and Anthropic Messages on loopback, as strict as the providers are."""

import json
import threading
from http.server import BaseHTTPRequestHandler

from tests.support import provider_replies as replies
from tests.support import provider_rules as rules
from tests.support.loopback import LoopbackServer
from tests.support.provider_replies import Say

KINDS = {"/chat/completions": "chat", "/responses": "responses", "/messages": "anthropic"}
CHECKS = {"chat": rules.check_chat, "responses": rules.check_responses, "anthropic": rules.check_anthropic}
LOOK_BACK = 20  # blocks that a breakpoint searches for an earlier one's cache entry


class StrictServer(LoopbackServer):
    """`reply(body)` returns text, a `Say`, or a raw (status, headers, content). `script` replies go first.

    Content is JSON data, a string, or an iterator of strings, each of which is sent as it comes.
    """

    def __init__(self, window=None, ratio=1.0, thinks=False):
        self.window = window  # the longest prompt that is accepted, by this server's count
        self.ratio = ratio  # its tokens per one of tiktoken's
        self.thinks = thinks  # whether replies open with a reasoning item or a bound thinking block
        self.reply, self.script = lambda body: "Noted.", []
        self.requests, self.headers, self.paths = [], [], []  # of every request
        self.refusals = []  # the message of each 400
        self.cache_reads = []  # tokens, per accepted Anthropic request
        self._cache, self._lock = set(), threading.Lock()
        super().__init__(_handler(self))

    def size_of(self, body):
        return int(rules.size_of(body) * self.ratio)

    def answer(self, path, headers, body):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            number = len(self.requests)
        kind = next((kind for end, kind in KINDS.items() if path.partition("?")[0].endswith(end)), None)
        if kind is None:
            return 404, {}, replies.error("chat", "No such route.")
        if refusal := self._refusal(kind, body):
            self.refusals.append(refusal["error"]["message"])
            return 400, {}, refusal
        say = self.script.pop(0) if self.script else self.reply(body)
        if isinstance(say, tuple):
            return say
        facts = (body, Say(say) if isinstance(say, str) else say, number, self.size_of(body))
        if kind == "anthropic":
            signature = rules.signature_for(body, body["messages"]) if self.thinks else None
            content = replies.anthropic(*facts, self._read_cache(body), signature)
        else:
            content = replies.chat(*facts) if kind == "chat" else replies.responses(*facts, self.thinks)
        if body.get("stream"):
            return 200, {"Content-Type": "text/event-stream"}, "".join(content)
        return 200, {}, content

    def _refusal(self, kind, body):
        try:
            rules.require(not {"context", "pin", "budget"} & set(body), "Unknown parameter.")
            CHECKS[kind](body)
        except rules.RefusedError as refused:
            return replies.error(kind, str(refused))
        except (LookupError, TypeError, AttributeError) as malformed:
            return replies.error(kind, f"Malformed request: {malformed!r}")
        if self.window and self.size_of(body) > self.window:
            return replies.overflow(kind, self.size_of(body), self.window)
        return None

    def _read_cache(self, body):
        """Entries are written at breakpoints only, and found by looking back from one."""
        marked, blocks = (
            rules.marked_blocks(body, body["messages"]),
            rules.prompt_blocks(body, body["messages"]),
        )
        ends = [at + 1 for at, (_, block) in enumerate(marked) if block.get("cache_control")]
        ends += [len(blocks)] if body.get("cache_control") else []
        searched = {length for end in ends for length in range(max(1, end - LOOK_BACK), end + 1)}
        hit = max((length for length in searched if rules.digest(blocks[:length]) in self._cache), default=0)
        self._cache.update(rules.digest(blocks[:end]) for end in ends)
        texts = rules.strings_in([block for _, block in blocks[:hit]])
        self.cache_reads.append(int(sum(map(rules.tokens, texts)) * self.ratio))
        return self.cache_reads[-1]


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, headers, content = server.answer(self.path, self.headers, body)
            content = json.dumps(content) if isinstance(content, dict | list) else content
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            if isinstance(content, str):
                self.send_header("Content-Length", str(len(content.encode())))
            self.end_headers()
            for piece in [content] if isinstance(content, str) else content:
                self.wfile.write(piece.encode())

        def log_message(self, *args):
            pass

    return Handler
