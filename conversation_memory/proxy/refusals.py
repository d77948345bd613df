"""The proxy's own errors, in the shape that the caller's SDK expects. None quotes the request."""

import json

from starlette.responses import Response

_ANTHROPIC_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    413: "request_too_large",
    500: "api_error",
    502: "api_error",
    504: "timeout_error",
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    405: {"allow": "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS"},
    408: {"connection": "close"},
    415: {"accept-encoding": "gzip, deflate, zstd"},
}


class Refusal(Exception):
    """An error of the proxy's own, as an HTTP response."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self, *, anthropic: bool) -> Response:
        message = f"conversation-memory: {self}"
        body: dict[str, object]
        if anthropic:
            kind = _ANTHROPIC_TYPES.get(self.status, "invalid_request_error")
            body = {"type": "error", "error": {"type": kind, "message": message}}
        else:
            kind = "server_error" if self.status >= 500 else "invalid_request_error"
            body = {"error": {"message": message, "type": kind, "param": None, "code": self.code}}
        return Response(json.dumps(body), self.status, _HEADERS.get(self.status), "application/json")
