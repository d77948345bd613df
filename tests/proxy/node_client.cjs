// Asks through the proxy with OpenAI's Node client, in each way, and prints the replies as JSON.
const OpenAI = require("openai");

async function main() {
  const { baseURL, model, messages } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  const client = new OpenAI({ baseURL, apiKey: "none", maxRetries: 0 });
  const chat = { model, messages, max_tokens: 40, temperature: 0 };
  const input = messages.map((message) => ({ type: "message", ...message }));

  const whole = await client.chat.completions.create(chat);
  let streamed = "";
  for await (const chunk of await client.chat.completions.create({ ...chat, stream: true })) {
    streamed += chunk.choices[0]?.delta.content ?? "";
  }
  const response = await client.responses.create({ model, input, max_output_tokens: 40, temperature: 0 });
  const refusal = await client.chat.completions
    .create({ model, messages: [{ role: "user", content: "word ".repeat(5000) }] })
    .catch((error) => [error.constructor.name, error.code]);

  const replies = [whole.choices[0].message.content, streamed, response.output_text];
  console.log(JSON.stringify({ replies, promptTokens: whole.usage.prompt_tokens, refusal }));
}

main();
