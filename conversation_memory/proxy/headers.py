"""Which headers cross the proxy, and who is calling."""

import hashlib
import hmac
import re
from collections.abc import Collection, Iterable
from urllib.parse import parse_qsl

from ..hosts import is_own_host
from .refusals import Refusal
from .settings import ProxySettings

Headers = list[tuple[bytes, bytes]]

_HOP_BY_HOP = {
    b"connection",
    b"keep-alive",
    b"proxy-authenticate",
    b"proxy-authorization",
    b"proxy-connection",
    b"te",
    b"trailer",
    b"transfer-encoding",
    b"upgrade",
}
# A gateway in front of the upstream may route by these, to another host or path.
_NOT_FOR_UPSTREAM = {
    b"host",
    b"expect",
    b"forwarded",
    b"x-forwarded-host",
    b"x-forwarded-prefix",
    b"x-original-url",
    b"x-rewrite-url",
}
_CREDENTIAL = re.compile(rb"(?:authorization|api-?key|subscription-key|virtual-key|auth-token)\Z")
_BEARER = re.compile(rb"\Abearer\s+", re.IGNORECASE)
_GZIP = re.compile(rb"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|\Z))", re.IGNORECASE)
_ABOUT_THE_BYTES = {b"content-length", b"content-encoding", b"content-md5", b"content-digest", b"digest"}
_ABOUT_THE_CALL = {b"accept", b"accept-encoding", b"idempotency-key", b"x-request-id", b"x-client-request-id"}


def value_of(headers: Headers, wanted: bytes) -> bytes:
    return b",".join(value for name, value in headers if name == wanted)


def without(headers: Headers, names: Collection[bytes]) -> Headers:
    return [header for header in headers if header[0] not in names]


def end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    lowered = [(name.lower(), value) for name, value in headers]
    named = {name.strip() for name in value_of(lowered, b"connection").lower().split(b",")}
    if value_of(lowered, b"transfer-encoding"):
        named.add(b"content-length")  # it did not frame this message, so it must not frame the next
    return without(lowered, _HOP_BY_HOP | named)


def check_host(headers: Headers, settings: ProxySettings) -> None:
    """Without a token, all that protects the upstream is that callers are programs on this machine."""
    if settings.token or settings.open_to_anyone:
        return
    if not is_own_host(value_of(headers, b"host").decode("latin-1"), settings.allowed_hosts):
        raise Refusal(403, "host_not_allowed", "This Host is not the proxy's. If it is, give --allow-host.")


def for_upstream(headers: Headers, settings: ProxySettings) -> Headers:
    """The caller's headers. The proxy's key goes where the caller put the token, which goes no further."""
    headers = without(end_to_end(headers), _NOT_FOR_UPSTREAM)
    if not settings.token:
        return headers
    holders = token_holders(headers, settings.token)
    key = (settings.key or "").encode()
    keys = [(name, b"Bearer " + key if name.endswith(b"authorization") else key) for name in holders if key]
    return [header for header in headers if not _CREDENTIAL.search(header[0])] + keys


def token_holders(headers: Headers, token: str) -> list[bytes]:
    """The names of the headers that hold the token. Digests are compared, so its length is hidden too."""
    wanted = hashlib.sha256(token.encode()).digest()
    holders = [
        name
        for name, secret in _secrets(headers)
        if hmac.compare_digest(hashlib.sha256(secret).digest(), wanted)
    ]
    if not holders:
        raise Refusal(401, "invalid_api_key", "Send the proxy's token as the API key.")
    return holders


def scope_of(headers: Headers, query: bytes, salt: bytes) -> str:
    """Names the caller's key without revealing it, whichever header or query parameter holds it."""
    secrets = {secret for _, secret in _secrets(headers)}
    for name, value in parse_qsl(query.decode("latin-1")):
        if name == "key" or _CREDENTIAL.search(name.lower().replace("_", "-").encode()):
            secrets.add(value.encode())
    return hmac.new(salt, b"\n".join(sorted(secrets)), hashlib.sha256).hexdigest()


def with_readable_reply(headers: Headers) -> Headers:
    """Asks only for an encoding that both the caller and the proxy, which looks for usage, can read."""
    encoding = b"gzip" if _GZIP.search(value_of(headers, b"accept-encoding")) else b"identity"
    return [*without(headers, [b"accept-encoding"]), (b"accept-encoding", encoding)]


def for_new_body(headers: Headers) -> Headers:
    return without(headers, _ABOUT_THE_BYTES)


def for_own_call(headers: Headers) -> Headers:
    """For what the proxy asks in the caller's name: the condenser's work, and the model's window."""
    kept = without(headers, {*_ABOUT_THE_BYTES, *_ABOUT_THE_CALL, b"content-type"})
    return [*kept, (b"accept", b"application/json"), (b"accept-encoding", b"gzip")]


def _secrets(headers: Headers) -> Headers:
    return [(name, _BEARER.sub(b"", value).strip()) for name, value in headers if _CREDENTIAL.search(name)]
