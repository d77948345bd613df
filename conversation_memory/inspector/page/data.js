// Unpacks what packing.py wrote. Nothing here touches the page.

const data = JSON.parse(document.getElementById("data").textContent);
const TURNS = data.steps.length;
const TEXT_FIELDS = ["reasoning_content", "reasoning", "refusal", "audio", "tool_calls", "function_call"];

const stepAt = (turn) => data.steps[turn - 1];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const messagesByTurn = Array.from({ length: TURNS + 1 }, () => []);
data.messages.forEach((message, index) => messagesByTurn[message.turn].push(index));

function wireOf(index) {
  const { wire, text } = data.messages[index];
  return text === undefined ? wire : { ...wire, content: data.texts[text] };
}

const lines = data.lines.map((line) => {
  if (typeof line === "string") return line;
  const [form, turn, original, ...edges] = line;
  const [part, shortened, ...pieces] = data.forms[form];
  const spans = edges.flatMap((start, at) => (at % 2 ? [] : [[start, edges[at + 1]]]));
  return { part, shortened, pieces, turn, original, spans };
});

function lineText(line) {
  if (typeof line === "string") return line;
  const original = data.texts[line.original];
  const textOf = (piece) => (typeof piece === "string" ? piece : original.slice(...line.spans[piece]));
  return line.pieces.map(textOf).join("");
}

/** A quote's words, without the speaker and the quotation marks that memory put around them. */
function quotedWords(line) {
  const text = lineText(line);
  return text.slice(text.indexOf("“") + 1, -1);
}

/** A message's own text: its content, and any other field that the model reads. */
function textsOf(wire) {
  const parts = Array.isArray(wire.content) ? wire.content : [wire.content];
  const own = [...parts.map((part) => (part?.type === "text" ? part.text : part)), ...TEXT_FIELDS.map((f) => wire[f])];
  return own.filter(Boolean).map(brief);
}

/** Its remaining fields, such as a time or a call's id, which a search should not take for speech. */
function labelsOf({ role, name, content, ...others }) {
  const labels = Object.entries(others).filter(([field]) => !TEXT_FIELDS.includes(field));
  return labels.map(([field, value]) => `${field}: ${brief(value)}`);
}

/** JSON without the bulk of embedded media. The JSON view has every byte. */
function brief(value) {
  if (typeof value === "string") return value;
  const isMedia = (key, item) => typeof item === "string" && (key === "data" || item.startsWith("data:"));
  const shorten = (key, item) => (isMedia(key, item) && item.length > 200 ? `${item.slice(0, 40)}…` : item);
  return JSON.stringify(value, shorten);
}

/** The request of one turn, and what it does with every earlier turn. */
function viewAt(turn) {
  const step = stepAt(turn);
  const entries = step.request.flatMap((item) =>
    Array.isArray(item)
      ? Array.from({ length: item[1] - item[0] }, (_, at) => entryOf({ message: item[0] + at }))
      : [entryOf(item)],
  );
  const quotes = entries.flatMap((entry) => entry.blocks.flat()).filter((line) => line.part);
  const fates = new Map();
  for (const part of ["record", "notes"]) {
    for (const quote of quotes) if (quote.part === part) fates.set(quote.turn, part);
  }
  for (const entry of entries) if (entry.turn) fates.set(entry.turn, "window");
  const recalled = new Set(quotes.filter((quote) => quote.part === "recall").map((quote) => quote.turn));
  const fateOf = (other) => (other > turn ? "future" : (fates.get(other) ?? "dropped"));
  return { turn, step, entries, quotes, recalled, fateOf };
}

function entryOf({ message: index, blocks = [], wire }) {
  const own = wire ?? wireOf(index);
  return {
    index,
    own,
    cut: Boolean(wire),
    turn: data.messages[index]?.turn ?? 0,
    part: ["system", "developer"].includes(own.role) ? "system" : "window",
    blocks: blocks.map((block) => data.blocks[block].map((line) => lines[line])),
  };
}

/** The request exactly as it goes to the model. */
function bodyOf(view) {
  const messages = view.entries.map(({ own, blocks }) => {
    if (!blocks.length) return own;
    const texts = blocks.map((block) => block.map(lineText).join("\n"));
    const content = Array.isArray(own.content)
      ? [...texts.map((text) => ({ type: "text", text })), ...own.content]
      : [...texts, ...(own.content ? [own.content] : [])].join("\n\n");
    return { ...own, content };
  });
  return data.tools ? { messages, tools: data.tools } : { messages };
}

/** As Report.probe: any case and spacing, but whole words and figures, so "$49" is not in "$490". */
function patternFor(phrase) {
  const text = phrase.trim();
  if (!text) return null;
  const escaped = text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const loose = escaped.replace(/\s+/g, "\\s+").replace(/["“”]/g, '["“”]');
  const before = /^[\p{L}\p{N}]/u.test(text) ? "(?<![A-Za-z0-9])(?<!\\d[.,](?=\\d))" : "";
  const after = /[\p{L}\p{N}]$/u.test(text) ? "(?![A-Za-z0-9])(?!(?<=\\d)[.,]\\d)" : "";
  return new RegExp(before + loose + after, "giu");
}

const holds = (text, pattern) => text.search(pattern) >= 0;
const messageHolds = (wire, pattern) => [wire.name ?? "", ...textsOf(wire)].some((text) => holds(text, pattern));

function turnsSaying(pattern) {
  const saying = data.messages.filter((message, index) => message.turn && messageHolds(wireOf(index), pattern));
  return new Set(saying.map((message) => message.turn));
}

function partsCarrying(view, pattern) {
  const parts = new Set([
    ...view.entries.filter((entry) => messageHolds(entry.own, pattern)).map((entry) => entry.part),
    ...view.quotes.filter((quote) => holds(quotedWords(quote), pattern)).map((quote) => quote.part),
  ]);
  if (data.tools && !view.step.refused && holds(brief(data.tools), pattern)) parts.add("tools");
  return data.parts.filter((part) => parts.has(part));
}

