"""Memory for a LangChain agent. It also needs langchain-openai.

Set OPENAI_API_KEY, and for another server also OPENAI_BASE_URL and MODEL.
"""

import os

from langchain.agents import create_agent

from conversation_memory.demo import interview
from conversation_memory_adapters.langchain import MemoryMiddleware

system, *history = interview()  # a long one, with the price named near its start
history.append({"role": "user", "content": "What do you pay per seat for Crumbline?"})

agent = create_agent(
    "openai:" + os.environ.get("MODEL", "gpt-4o-mini"),
    system_prompt=system["content"],
    middleware=[MemoryMiddleware(budget=1500)],
)
print(agent.invoke({"messages": history})["messages"][-1].text)
