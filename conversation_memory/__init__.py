"""Lets any chat model keep a long conversation without inventing its past."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.report import Report
from .errors import BudgetError, ConversationMemoryError, InputError, ProviderError, StoreError
from .memory import Memory
from .runtime.request import Prepared
from .verifier import Verdict, verify

if TYPE_CHECKING:
    from .conversations.conversation import Conversation
    from .interviews.guide_files import read_guide
    from .interviews.interviewer import Interviewer
    from .journal.journal import Journal
    from .llm.client import ChatClient
    from .studies.study import Study
    from .transcripts import Transcript, read_transcript

__all__ = [
    "BudgetError",
    "ChatClient",
    "Conversation",
    "ConversationMemoryError",
    "InputError",
    "Interviewer",
    "Journal",
    "Memory",
    "Prepared",
    "ProviderError",
    "Report",
    "StoreError",
    "Study",
    "Transcript",
    "Verdict",
    "read_guide",
    "read_transcript",
    "verify",
]

# Names whose modules are slow to import, and which many programs never use.
_LAZY = {
    "Interviewer": ".interviews.interviewer",
    "read_guide": ".interviews.guide_files",
    "Journal": ".journal.journal",
    "Study": ".studies.study",
    "Transcript": ".transcripts",
    "read_transcript": ".transcripts",
    "Conversation": ".conversations.conversation",
    "ChatClient": ".llm.client",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
