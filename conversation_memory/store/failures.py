"""Drivers' errors as ours. Theirs can quote a row, so only the kind of failure is passed on."""

from sqlalchemy.exc import TimeoutError as PoolTimeout

from ..errors import StoreError
from .address import Address

NOT_A_DATABASE = "is not a database, and was left as it is. Name another store."
_LOCKED = "is locked by another process, and stayed so for {wait:g} seconds. Nothing was changed. Try again."
_FULL = "cannot be written because the disk is full. Nothing was changed. Free some space and try again."
_DAMAGED = "is damaged. Restore it from a backup."
_READ_ONLY = "is read-only, or its folder is. Nothing was changed."
_DOWN = "could not be reached, or the connection was lost. Is the server running?"

_SQLITE = {
    "BUSY": _LOCKED,
    "LOCKED": _LOCKED,
    "FULL": _FULL,
    "IOERR": "met a disk error, as when the disk or a quota is full. Nothing was changed.",
    "NOTADB": NOT_A_DATABASE,
    "CORRUPT": _DAMAGED,
    "READONLY": _READ_ONLY,
    "PERM": _READ_ONLY,
    "CANTOPEN": "cannot be opened. Check that it is a file, and that you may write to it and its folder.",
    "TOOBIG": "cannot hold so large a message.",
    "CONSTRAINT": "holds rows that contradict each other. Run `conversation-memory check`.",
    "ERROR": "lacks a table or column of its format. Restore it from a backup.",
}
_POSTGRESQL = {
    "55P03": _LOCKED,
    "53100": _FULL,
    "25006": "is read-only. Nothing was changed.",
    "42501": "does not let this user read, write or create its tables.",
    "42P01": _SQLITE["ERROR"],
    "42703": _SQLITE["ERROR"],
    "3F000": "has no schema to create tables in. Check its search_path.",
    "23": _SQLITE["CONSTRAINT"],
    "XX": _DAMAGED,
    "08": _DOWN,
    "57": _DOWN,
}
# Failures of the connection carry no code.
_REFUSALS = {
    "went silent": "stopped answering. If it is only slow, add a longer ?timeout= to its URL.",
    "password": "refused the user name or password.",
    "does not exist": "has no such database or user. Create them first.",
    "too many": "has no connection to spare.",
}


def store_error(error: Exception, address: Address) -> StoreError:
    cause = getattr(error, "orig", None) or error
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    if isinstance(error, PoolTimeout):
        trouble: str | None = _LOCKED
    elif code.startswith("SQLITE_"):
        trouble = _SQLITE.get(code.split("_")[1])
    elif code:
        trouble = _POSTGRESQL.get(code) or _POSTGRESQL.get(code[:2])
    elif address.server and type(cause).__name__ in ("OperationalError", "ConnectionTimeout"):
        trouble = next((told for sign, told in _REFUSALS.items() if sign in str(cause)), _DOWN)
    else:
        trouble = None
    trouble = trouble or f"could not be used ({code or type(cause).__name__})."
    return StoreError(f"{address} {trouble.format(wait=address.lock_wait)}")
