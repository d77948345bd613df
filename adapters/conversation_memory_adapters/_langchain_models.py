"""A LangChain model's settings, wherever they were given, and the condenser that is made from them."""

import re
from dataclasses import dataclass
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig, RunnableWithFallbacks, ensure_config
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from langgraph.constants import TAG_NOSTREAM
from pydantic import BaseModel

from conversation_memory.seams import Wire, carried, reasoned_limit, whole_text

_UNSTREAMED = RunnableConfig(tags=[TAG_NOSTREAM])
# Fields that say how the model is reached. Each provider begins these names in its own way.
_CONNECTION = re.compile(
    r"(?:\w+_)?(?:model(?:_name|_id|_path)?|clients?(?:_kwargs|_args)?|key(?:_id)?|token|credentials?|url|base|"
    r"host|endpoint|proxy|region(?:_name)?|location|project(?:_id)?|deployment(?:_name)?|version|api_type|"
    r"headers|query|timeout|retries|profile(?:_name)?|vertexai|responses_api|disabled_params|num_ctx)"
)
_DATA = (str, int, float, list, tuple, dict, BaseModel)


@dataclass(frozen=True)
class ModelCall:
    """A model, and what `bind` and middleware add to its own settings."""

    model: Any
    settings: dict[str, Any]

    @classmethod
    def of(cls, model: Any, settings: dict[str, Any]) -> Self:
        """Looks through LangChain's own wrappers. Anyone else's may do more than pass a call on."""
        if _is_langchains(type(model)):
            if isinstance(model, RunnableBindingBase):
                return cls.of(model.bound, {**model.kwargs, **settings})
            if isinstance(model, RunnableWithFallbacks):
                return cls.of(model.runnable, settings)
            if isinstance(model, DynamicRunnable):
                return cls.of(model.prepare(ensure_config())[0], settings)
            if hasattr(type(model), "_model_params"):  # of init_chat_model, to be chosen for each run
                return cls.of(model._model(ensure_config()), settings)
        return cls(model, settings)

    @property
    def can_condense(self) -> bool:
        return isinstance(self.model, BaseChatModel)

    def all_settings(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self.model).items() if value} if self.can_condense else {}
        return own | self.settings

    def condense(self, messages: list[Wire]) -> str:
        return _text_of(_bare(self.model).invoke(messages, _UNSTREAMED, **carried(self.settings)))

    async def acondense(self, messages: list[Wire]) -> str:
        return _text_of(await _bare(self.model).ainvoke(messages, _UNSTREAMED, **carried(self.settings)))


def _bare(model: BaseChatModel) -> BaseChatModel:
    """A copy with its connection and the carried settings, and every other setting at its default.

    Fields that the caller's own class declares stay, as its code does: it may mask by them.
    """
    kind, given = type(model), vars(model)
    libraries = [base for base in kind.__mro__ if _is_langchains(base) and issubclass(base, BaseModel)]
    settings = {name for base in libraries for name in base.model_fields}
    kept = carried(given)
    update: dict[str, Any] = {"callbacks": None}
    for name, field in kind.model_fields.items():
        if isinstance(value := given.get(name), BaseChatModel):
            update[name] = _bare(value)
        elif name in kept:
            update[name] = kept[name]
        elif name == "max_tokens":
            update[name] = value and reasoned_limit(value)
        elif field.is_required() or _CONNECTION.fullmatch(name):
            continue
        elif name in settings and isinstance(value, _DATA):
            update[name] = field.get_default(call_default_factory=True, validated_data=given)
    return model.model_copy(update=update)


def _is_langchains(kind: type) -> bool:
    return kind.__module__.partition(".")[0].partition("_")[0] == "langchain"


def _text_of(reply: AIMessage) -> str:
    ends = map(reply.response_metadata.get, ("finish_reason", "stop_reason", "done_reason", "status"))
    cut_off = {"length", "max_tokens", "content_filter", "incomplete"} & {str(end).lower() for end in ends}
    return whole_text([str(reply.text)], cut_off=bool(cut_off))
