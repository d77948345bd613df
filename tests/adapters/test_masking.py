"""What masks the messages for the model masks them for the condenser too."""

from dataclasses import replace

import pytest
from langchain.agents.middleware import wrap_model_call
from langchain_openai import ChatOpenAI
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.models.wrapper import WrapperModel

from conversation_memory_adapters.langchain import MemoryMiddleware
from conversation_memory_adapters.pydantic_ai import MemoryCapability
from tests.adapters.runs import HISTORY, gpt, pydantic_model, run_langchain, run_pydantic


def masked(text):
    return text.replace("supplier", "[MASKED]")


def assert_masked(server, *, condensed):
    assert "supplier" in str(HISTORY[:20])
    assert "supplier" not in str(server.requests)
    assert (len(server.requests) > 1) is condensed


@pytest.mark.parametrize("last", [True, False])
def test_langchains_masking_holds_in_either_order(strict, caplog, last):
    @wrap_model_call
    def mask(request, handler):
        messages = [one.model_copy(update={"content": masked(one.content)}) for one in request.messages]
        return handler(request.override(messages=messages))

    run_langchain(gpt(strict), [mask, MemoryMiddleware(budget=1500, background=False)][:: 1 if last else -1])
    assert_masked(strict, condensed=last)
    assert ("List MemoryMiddleware last" in caplog.text) is not last


def test_a_langchain_model_of_the_callers_own_keeps_its_fields(strict):
    class Masking(ChatOpenAI):
        masks: bool = False

        def _generate(self, messages, *args, **kwargs):
            change = masked if self.masks else str
            messages = [one.model_copy(update={"content": change(one.content)}) for one in messages]
            return super()._generate(messages, *args, **kwargs)

    run_langchain(gpt(strict, Masking, masks=True), [MemoryMiddleware(budget=1500, background=False)])
    assert_masked(strict, condensed=True)


def masked_parts(messages):
    return [
        replace(one, parts=[replace(part, content=masked(part.content)) for part in one.parts])
        for one in messages
    ]


class MaskingHook(AbstractCapability):
    async def prepare_model_request(self, ctx, request_context):
        return replace(request_context, messages=masked_parts(request_context.messages))


class InnermostMaskingHook(MaskingHook):
    def get_ordering(self):
        return CapabilityOrdering(position="innermost")


class MaskingWrapper(AbstractCapability):
    class Model(WrapperModel):
        async def request(self, messages, *args):
            return await super().request(masked_parts(messages), *args)

    def get_wrapper_model(self, model):
        return self.Model(model)


@pytest.mark.parametrize("mask", [MaskingHook, InnermostMaskingHook, MaskingWrapper])
@pytest.mark.parametrize("for_one_run", [True, False])
def test_pydantic_ais_masking_holds_though_it_is_listed_later(strict, mask, for_one_run):
    memory = MemoryCapability(budget=1500, background=False)
    if for_one_run:
        run_pydantic(pydantic_model(strict), [memory], capabilities=[mask()])
    else:
        run_pydantic(pydantic_model(strict), [memory, mask()])
    assert_masked(strict, condensed=True)
