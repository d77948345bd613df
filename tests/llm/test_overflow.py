import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversation_memory.errors import ProviderError
from conversation_memory.llm.overflow import Overflow, TooLarge, overflow_in, overflow_of


def error(message, **fields):
    return {"error": {"message": message, **fields}}


WORDINGS = {
    "openai": (
        error(
            "This model's maximum context length is 8192 tokens. Your messages resulted in 9001 tokens.",
            code="context_length_exceeded",
        ),
        Overflow(8192, 9001),
    ),
    "openai, with the reply's allowance": (
        error(
            "This model's maximum context length is 4097 tokens. However, you requested 5000 tokens "
            "(4000 in the messages, 1000 in the completion)."
        ),
        Overflow(4097, 4000),
    ),
    "openai, input cap": (
        error(
            "Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,123."
        ),
        Overflow(272_000, 300_123),
    ),
    "the code alone": (error("No.", code="context_length_exceeded"), Overflow()),
    "responses": (error("Your input exceeds the context window of this model."), Overflow()),
    "anthropic": (
        {"type": "error", **error("prompt is too long: 210266 tokens > 200000 maximum")},
        Overflow(200_000, 210_266),
    ),
    "anthropic, with the reply's allowance": (
        error("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease either"),
        Overflow(200_000, 188_240),
    ),
    "gemini": (
        [error("The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).")],
        Overflow(1_048_576, 1_200_293),
    ),
    "gemini, without the count": (
        [error("The input token count exceeds the maximum number of tokens allowed 131072.")],
        Overflow(131_072),
    ),
    "mistral": (
        {
            "object": "error",
            "message": "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        },
        Overflow(32_768, 40_000),
    ),
    "openrouter": (
        error(
            "This endpoint's maximum context length is 16384 tokens. You requested about 20000 tokens "
            "(18000 of text input, 2000 in the output)."
        ),
        Overflow(16_384, 18_000),
    ),
    "vllm, a lower bound": (
        error(
            "This model's maximum context length is 4096 tokens. However, you requested 0 output tokens and "
            "your prompt contains at least 4097 input tokens."
        ),
        Overflow(4096),
    ),
    "vllm, a count": (
        error(
            "This model's maximum context length is 4096 tokens. However, your request has 6000 input tokens."
        ),
        Overflow(4096, 6000),
    ),
    "llama.cpp": (
        error(
            "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it",
            type="exceed_context_size_error",
            n_prompt_tokens=9000,
            n_ctx=8192,
        ),
        Overflow(8192, 9000),
    ),
    "llama.cpp, older": (error("the request exceeds the available context size.", code=500), Overflow()),
    "bedrock": ({"message": "Input is too long for requested model."}, Overflow()),
    "groq": (error("Please reduce the length of the messages or completion."), Overflow()),
    "xai": (
        {"error": "This model's maximum prompt length is 131072 but the request contains 140000 tokens."},
        Overflow(131_072, 140_000),
    ),
    "ollama": (error("the input length exceeds the context length"), Overflow()),
    "vllm, the engine's own": (
        error("The decoder prompt (length 5000) is longer than the maximum model length of 4096."),
        Overflow(4096),
    ),
    "sglang": (
        error("Input length (5000 tokens) exceeds the maximum allowed length (4090 tokens)."),
        Overflow(4090, 5000),
    ),
    "sglang, the tokeniser's": (
        error("The input (5000 tokens) is longer than the model's context length (4096 tokens)."),
        Overflow(4096, 5000),
    ),
    "lm studio": ({"error": "The model is loaded with context length of only 4096 tokens."}, Overflow(4096)),
    "tgi": (
        {"error": "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens and 9"},
        Overflow(4096, 5000),
    ),
    "copilot": (error("prompt token count of 4564 exceeds the limit of 2000"), Overflow(2000, 4564)),
    "unlisted, with figures": (
        error("Input of 9,100 tokens is larger than the 8,192 allowed."),
        Overflow(8192, 9100),
    ),
    "unlisted, without": (error("This conversation is too long. Start another."), Overflow()),
    "images, vllm": (error("At most 2 image(s) may be provided in one prompt."), TooLarge(2)),
    "images, a gateway": (error("The number of images exceeds the configured limit of 10."), TooLarge(10)),
    "bytes": (error("Request exceeds the maximum size", type="request_too_large"), TooLarge()),
}


@pytest.mark.parametrize("server", WORDINGS)
def test_each_servers_wording_is_read(server):
    body, expected = WORDINGS[server]
    as_go_writes_it = json.dumps(body).replace(">", "\\u003e")
    for text in (json.dumps(body), json.dumps(body, indent=2), str(body), as_go_writes_it):
        assert overflow_in(text) == expected
        assert overflow_of(ProviderError("Refused.", 400, text)) == expected


def test_an_error_that_a_gateway_wrapped_in_its_own_is_read():
    wrapped = json.dumps(error("Provider returned error", raw=json.dumps(WORDINGS["llama.cpp"][0])))
    assert overflow_in(wrapped) == Overflow(8192, 9000)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Invalid 'messages[3].name': string too long. Expected a maximum length of 64."),
        (400, "Your prompt needs more tokens than your credit allows."),
        (504, "Context deadline exceeded while reading the input tokens."),
        (400, "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens"),
        (429, "Request too large for gpt-4o on tokens per min. Please reduce the length of the messages."),
        (400, "max_tokens is too large: 100000. This model supports at most 16384 completion tokens."),
        (400, "Invalid 'messages': array too long."),
        (401, "maximum context length is 10"),
    ],
)
def test_other_refusals_are_no_overflow(status, message):
    assert overflow_of(ProviderError("Refused.", status, json.dumps(error(message)))) is None


@given(
    st.builds(Overflow, st.none() | st.integers(0, 10**7), st.none() | st.integers(0, 10**7)),
    st.integers(10, 10**6),
    st.integers(-10, 10**7),
)
def test_the_next_budget_is_always_clearly_smaller(overflow, sent, reply_tokens):
    assert 0 <= overflow.smaller_budget(sent, reply_tokens) < sent * 0.9


def test_the_next_budget_fits_by_the_providers_count_with_room_for_the_reply():
    budget = Overflow(limit=8000, prompt_tokens=15_000).smaller_budget(sent=10_000, reply_tokens=1000)
    assert 5000 < budget * 1.5 <= 7000


def test_only_the_start_of_a_huge_body_is_read():
    assert overflow_in("1," * 5_000_000 + "maximum context length is 5") is None
