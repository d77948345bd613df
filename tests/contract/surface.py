"""Describes all that a program may rely on, and says what a later description has broken.

python -m tests.contract.surface    # adds what is new to surface.json, and refuses a break
"""

import dataclasses
import enum
import inspect
import json
import re
import sys
from importlib import import_module
from pathlib import Path

import httpx
import typer

from conversation_memory.cli import build_app
from conversation_memory.proxy.app import Proxy
from conversation_memory.proxy.routes import route_of
from conversation_memory.proxy.settings import ProxySettings

SNAPSHOT = Path(__file__).with_name("surface.json")

ADAPTERS = ("openai", "anthropic", "langchain", "agents", "pydantic_ai")
MODULES = ("conversation_memory", *(f"conversation_memory_adapters.{name}" for name in ADAPTERS))
PATHS = (
    "/v1/chat/completions",
    "/chat/completions",
    "/openai/deployments/d/chat/completions",
    "/v1/responses",
    "/v1/messages",
    "/v1/messages/count_tokens",
    "/v1/models",
)
REQUIRED = "<required>"
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def describe():
    surface = {
        "conversation_memory.demo.interview": signature(import_module("conversation_memory.demo").interview)
    }
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            surface[f"{module.__name__}.{name}"] = signature(value)
            surface.update(reachable(value, surface))
    surface.update(commands(typer.main.get_command(build_app()), "conversation-memory"))
    base = httpx.URL("http://127.0.0.1/v1")
    surface.update({f"POST {path}": {"route": route_of(base, path)} for path in PATHS})
    for route in Proxy(ProxySettings(str(base)), b"").app.routes:
        surface.update({f"{method} {route.path}": {} for method in route.methods})
    return dict(sorted(surface.items()))


def signature(value):
    # Results are read by programs, not made by them.
    if not callable(value) or dataclasses.is_dataclass(value):
        return {}
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:  # an exception that has Python's own constructor
        return {}
    if inspect.isclass(value) and value.__name__ in ("Conversation", "Journal"):  # opened through a Memory
        return {}
    return {
        "async": inspect.iscoroutinefunction(value),
        "parameters": {
            p.name: [
                p.kind.name,
                REQUIRED if p.default is p.empty and "VAR" not in p.kind.name else _shown(p),
            ]
            for p in parameters
            if p.name != "self"
        },
    }


def reachable(value, seen):
    """The members of a class, and of every class of ours that a public annotation names."""
    found, waiting = {}, [value]
    while waiting:
        value = waiting.pop()
        if not inspect.isclass(value):
            waiting += _classes_in(getattr(value, "__annotations__", {}).get("return"))
        elif (key := f"class {value.__name__}") not in found and key not in seen:
            found[key] = {
                "bases": [base.__name__ for base in value.__mro__[1:] if issubclass(base, Exception)]
            }
            for owner in filter(_is_ours, value.__mro__):
                for name, annotation in vars(owner).get("__annotations__", {}).items():
                    if not name.startswith("_"):
                        found[f"{value.__name__}.{name}"] = {}
                        waiting += _classes_in(annotation)
                for name in re.findall(r"self\.([a-z]\w*)(?=[^\n(]* = )", _constructor(owner)):
                    found[f"{value.__name__}.{name}"] = {}
                for name, member in vars(owner).items():
                    if not name.startswith("_") or name in ("__call__", "__enter__", "__bool__", "__str__"):
                        getter = getattr(member, "fget", None) or getattr(member, "func", None)
                        found[f"{value.__name__}.{name}"] = {} if getter else signature(member)
                        waiting.append(getter or member)
    return found


def commands(command, path):
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    found = {path: {"arguments": [p.required for p in arguments]}}
    for option in (p for p in command.params if p not in arguments):
        for flag in option.opts + option.secondary_opts:
            found[f"{path} {flag}"] = {
                "required": option.required,
                "takes_value": not option.is_flag,
                "choices": _choices(option.type_descriptor.validation_annotation),
            }
    for name, subcommand in getattr(command, "commands", {}).items():
        found.update(commands(subcommand, f"{path} {name}"))
    return found


def breaks(old, new):
    """What a program written against `old` could trip over in `new`."""
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            yield f"{name} is gone"
        elif not _compatible(was, now):
            yield f"{name} changed from {was} to {now}"
        elif name.startswith("conversation-memory") and "arguments" in was:
            added = (flag for flag in new.keys() - old.keys() if flag.startswith(f"{name} -"))
            yield from (f"{flag} is new and required" for flag in added if new[flag]["required"])


def _compatible(was, now):
    if "parameters" in was:
        return was["async"] == now.get("async") and _accepts(was["parameters"], now["parameters"])
    if "arguments" in was:
        before, after = was["arguments"], now["arguments"]
        return len(after) >= len(before) and not any(after[sum(before) :])
    if "choices" in was:
        open_to_all = not now["choices"] or (was["choices"] and set(was["choices"]) <= set(now["choices"]))
        return open_to_all and was["takes_value"] == now["takes_value"] and was["required"] >= now["required"]
    if "bases" in was:
        return set(was["bases"]) <= set(now["bases"])
    return was.items() <= now.items()


def _accepts(was, now):
    def positional(parameters):
        return [name for name, (kind, _) in parameters.items() if kind in POSITIONAL]

    for name, (kind, default) in was.items():
        if name not in now or now[name][0] not in (kind, "POSITIONAL_OR_KEYWORD"):
            return False
        if default not in (REQUIRED, now[name][1]):
            return False
    in_order = positional(now)[: len(positional(was))] == positional(was)
    return in_order and all(now[name][1] != REQUIRED for name in now.keys() - was.keys())


def _choices(annotation):
    return [str(member.value) for member in annotation] if isinstance(annotation, enum.EnumType) else []


def _shown(parameter):
    return "" if parameter.default is parameter.empty else repr(parameter.default)


def _is_ours(owner):
    return owner.__module__.startswith("conversation_memory")


def _constructor(owner):
    own = "__init__" in vars(owner) and not dataclasses.is_dataclass(owner)
    return inspect.getsource(owner.__init__) if own else ""


def _classes_in(annotation):
    names = set(re.findall(r"\b[A-Z]\w+", str(annotation)))
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("conversation_memory")]
    results = [
        value
        for module in modules
        for name in sorted(names)
        if dataclasses.is_dataclass(value := vars(module).get(name)) and value.__module__ == module.__name__
    ]
    return [value for value in results if isinstance(annotation, str) or value.__module__ in str(annotation)]


if __name__ == "__main__":
    current = describe()
    if broken := list(breaks(json.loads(SNAPSHOT.read_text("utf-8")), current)):
        sys.exit("\n".join(broken))
    rows = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in current.items())
    SNAPSHOT.write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")
