"""One family of errors. None of them holds conversation text.

ConversationMemoryError
├── InputError      a setting, message or file cannot be used
├── BudgetError     the smallest valid request is larger than the budget
├── ProviderError   the model's server failed or refused
└── StoreError      the database could not be read or written
"""


class ConversationMemoryError(Exception):
    """The root of every error that this package raises."""


class InputError(ConversationMemoryError, ValueError):
    """A setting, message or file cannot be used."""


class BudgetError(ConversationMemoryError):
    """What a request cannot do without is larger than the budget."""

    def __init__(self, needed: int, budget: int) -> None:
        super().__init__(needed, budget)
        self.needed = needed
        self.budget = budget

    def __str__(self) -> str:
        return (
            f"The request needs at least {self.needed} tokens for its system prompt, tools, context, pinned "
            f"messages, newest user message and latest tool round, but the budget allows {self.budget}. "
            "Raise the budget or shorten one of these."
        )


class ProviderError(ConversationMemoryError):
    """The model's server failed or refused. `body` holds its reply, which may quote the request."""

    def __init__(self, message: str, status_code: int | None = None, body: str = "") -> None:
        super().__init__(message)
        self.status_code = status_code
        self.body = body


class StoreError(ConversationMemoryError):
    """The database could not be read or written."""
