"""Memory for the Anthropic client, streaming.

Set ANTHROPIC_API_KEY, and for another server also ANTHROPIC_BASE_URL and MODEL.
"""

import os

from anthropic import Anthropic

from conversation_memory.demo import interview
from conversation_memory_adapters.anthropic import wrap

model = os.environ.get("MODEL", "claude-haiku-5-5")
client = wrap(Anthropic(), budget=1500)

system, *history = interview()  # a long one, with the price named near its start
history.append({"role": "user", "content": "What do you pay per seat for Crumbline?"})

with client.messages.stream(
    model=model, max_tokens=1000, system=system["content"], messages=history
) as stream:
    for text in stream.text_stream:
        print(text, end="")
print()
