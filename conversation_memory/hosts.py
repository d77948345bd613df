"""Which names mean this machine. Nothing is looked up: a name's owner can point it anywhere."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    name = host.lower().removesuffix(".")
    try:
        address = ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_this_machine(host: str) -> bool:
    """As a destination, where the address that servers announce for "every interface" is local too."""
    return is_loopback(host) or host in ("0.0.0.0", "::")


def is_own_host(header: str, also: Collection[str] = ()) -> bool:
    """Whether a Host header names this machine, or one of `also`, on any port.

    A web page can point its own name at 127.0.0.1, and then read from a server there. Its name gives it away.
    """
    name = _name_in(header)
    return bool(name) and (is_this_machine(name) or name in map(_name_in, also))


def _name_in(authority: str) -> str:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == authority and "@" not in authority else ""
