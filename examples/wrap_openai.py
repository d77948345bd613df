"""Memory for the OpenAI client, on chat completions and on Responses.

Set OPENAI_API_KEY, and for another server also OPENAI_BASE_URL and MODEL.
"""

import os

from openai import OpenAI

from conversation_memory.demo import interview
from conversation_memory_adapters.openai import wrap

model = os.environ.get("MODEL", "gpt-4o-mini")
client = wrap(OpenAI(), budget=1500)

history = interview()  # a long one, with the price named near its start
history.append({"role": "user", "content": "What do you pay per seat for Crumbline?"})

print(client.chat.completions.create(model=model, messages=history).choices[0].message.content)

items = [{"type": "message", **message} for message in history]
print(client.responses.create(model=model, input=items).output_text)
