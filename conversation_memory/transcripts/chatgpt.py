"""ChatGPT's export, in which a conversation is a tree: every edit and regeneration starts a branch."""

from typing import Any

from .branches import last_branch, left_out
from .names import chat_role

_SPOKEN_KINDS = (None, "text", "multimodal_text")


def visible_messages(conversation: dict[str, Any]) -> tuple[list[dict[str, Any]], list[str]]:
    """The messages of the branch that was on screen, and remarks on the rest."""
    nodes = {name: node for name, node in conversation["mapping"].items() if isinstance(node, dict)}
    branch = _branch(nodes, conversation.get("current_node"))
    messages = [message for name in branch if (message := _spoken(nodes[name], conversation))]
    elsewhere = sum(1 for name in nodes.keys() - set(branch) if _spoken(nodes[name], conversation))
    return messages, left_out(elsewhere)


def _branch(nodes: dict[str, dict[str, Any]], current: object) -> list[str]:
    parents = {name: parent for name, node in nodes.items() if isinstance(parent := node.get("parent"), str)}
    for name, node in nodes.items():
        children = node.get("children")
        for child in children if isinstance(children, list) else ():
            parents.setdefault(str(child), name)
    return last_branch({name: _created(node) for name, node in nodes.items()}, parents, current)


def _object(parent: dict[str, Any], name: str) -> dict[str, Any]:
    value = parent.get(name)
    return value if isinstance(value, dict) else {}


def _created(node: dict[str, Any]) -> float:
    time = _object(node, "message").get("create_time")
    return time if isinstance(time, int | float) else 0


def _spoken(node: dict[str, Any], conversation: dict[str, Any]) -> dict[str, Any] | None:
    """Reasoning, tool traffic and hidden instructions are nodes too, and nobody said them."""
    message = _object(node, "message")
    role, content = _object(message, "author").get("role"), _object(message, "content")
    if (
        not isinstance(role, str)
        or chat_role(role) == "tool"
        or message.get("recipient") not in (None, "all")
        or content.get("content_type") not in _SPOKEN_KINDS
        or _object(message, "metadata").get("is_visually_hidden_from_conversation")
        or not isinstance(parts := content.get("parts"), list)
    ):
        return None
    return {"role": role, "content": parts, "time": _created(node) or conversation.get("create_time")}
