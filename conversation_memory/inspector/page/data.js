// Unpacks what packing.py wrote. Nothing here touches the page.

const data = JSON.parse(document.getElementById("data").textContent);
const TURNS = data.steps.length;
const TEXT_FIELDS = ["reasoning_content", "reasoning", "refusal", "audio"];
const CALL_FIELDS = ["tool_calls", "function_call"];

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
  const [part, shortened, fromTool, ...pieces] = data.forms[form];
  const spans = edges.flatMap((start, at) => (at % 2 ? [] : [[start, edges[at + 1]]]));
  return { part, shortened, fromTool, pieces, turn, original, spans };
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
  return [...own.filter(Boolean).map(brief), ...CALL_FIELDS.flatMap((field) => wire[field] ?? []).map(callText)];
}

/** A tool call with an argument to a line. On the wire they are JSON inside a JSON string. */
function callText(call) {
  const { name, arguments: given, input } = call?.function ?? call?.custom ?? call ?? {};
  if (!name) return brief(call);
  const values = parsed(given ?? input ?? "");
  const isObject = values?.constructor === Object;
  const written = isObject ? Object.entries(values).map(([key, value]) => `\n  ${key}: ${brief(value)}`) : [brief(values)];
  return `${name}(${written.join("")}${isObject && written.length ? "\n" : ""})`;
}

function parsed(text) {
  // A long id would lose its last digits as a number.
  const exact = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? context.source : value;
  try {
    return JSON.parse(text, exact);
  } catch {
    return text;
  }
}

/** What was sent of a text that was cleared: its spans in the original, between the marks and gaps. */
function keptOf(original, sent) {
  let done = 0;
  return sent.split(/\[[^\]\n]*: \d+ characters cut\]|\.\.\.|[…\n]/).flatMap((piece) => {
    const start = piece.trim() ? original.indexOf(piece.trim(), done) : -1;
    return start < 0 ? [] : [[start, (done = start + piece.trim().length), "window"]];
  });
}

/** The texts of a message as they stood before it was cleared. Old JSON is sent as lines of values. */
function uncutTexts({ index, own, cut }) {
  const [texts, read] = [textsOf(wireOf(index)), data.texts[data.messages[index].speech]];
  const isOld = cut.old && own.role !== "assistant" && texts.length === 1;
  return isOld && read ? [read] : texts;
}

/** Its remaining fields, such as a time or a call's id, which a search should not take for speech. */
function labelsOf({ role, name, content, ...others }) {
  const labels = Object.entries(others).filter(([field]) => ![...TEXT_FIELDS, ...CALL_FIELDS].includes(field));
  return labels.map(([field, value]) => `${field}: ${brief(value)}`);
}

/** JSON without the bulk of embedded media. The JSON view has every byte. */
function brief(value) {
  if (typeof value === "string") return value;
  const isMedia = (key, item) => typeof item === "string" && (key === "data" || item.startsWith("data:"));
  const shorten = (key, item) => (isMedia(key, item) && item.length > 200 ? `${item.slice(0, 40)}…` : item);
  return exactJson(value, shorten);
}

/** Undoes `exact` in packing.py. Within a string a quotation mark is escaped, so no text can match. */
function exactJson(value, replacer, indent) {
  const guarded = /\{\s*"\\u0000":\s*"([\d.e+-]+)"\s*\}|(?<=[{,]\s*")\\u0000(?=\d+":)/g;
  return JSON.stringify(value, replacer, indent).replace(guarded, (_, digits) => digits ?? "");
}

/** Embedded pictures, which the page can show without the network. */
function picturesOf(wire) {
  const urls = Array.isArray(wire.content) ? wire.content.map((part) => part?.image_url?.url) : [];
  return urls.filter((url) => /^data:image\/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/]+={0,2}$/.test(url));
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

function entryOf({ message: index, blocks = [], cut }) {
  const own = data.cuts[cut]?.wire ?? wireOf(index);
  return {
    index,
    own,
    cut: data.cuts[cut],
    turn: data.messages[index].turn,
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
