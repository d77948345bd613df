"""The part that every mock server shares."""

import threading
from http.server import ThreadingHTTPServer


class LoopbackServer:
    """Serves on a free port, in a thread, for the length of a `with` block."""

    def __init__(self, handler):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.root = f"http://127.0.0.1:{self._http.server_port}"  # Anthropic's base URL
        self.url = f"{self.root}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()
