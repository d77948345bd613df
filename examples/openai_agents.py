"""Memory for the OpenAI Agents SDK.

Set OPENAI_API_KEY, and for another server also OPENAI_BASE_URL and MODEL.
"""

import asyncio
import os

from agents import Agent, RunConfig, Runner

from conversation_memory.demo import interview
from conversation_memory_adapters.agents import wrap

system, *history = interview()  # a long one, with the price named near its start
history.append({"role": "user", "content": "What do you pay per seat for Crumbline?"})
items = [{"type": "message", **message} for message in history]

model = wrap(os.environ.get("MODEL", "gpt-4o-mini"), budget=1500)
agent = Agent("Respondent", instructions=system["content"], model=model)
print(asyncio.run(Runner.run(agent, items, run_config=RunConfig(tracing_disabled=True))).final_output)
