// Finds a phrase in what was said and in what was sent. Nothing here touches the page.

const SCALES = [1e3, 1e6, 1e9, 1e12].flatMap((scale) =>
  ["short", "long"].map((compactDisplay) => [new Intl.NumberFormat("en", { notation: "compact", compactDisplay }).format(scale).slice(1), scale]),
);
const DIGITS = String.raw`\d+(?:,\d{3}(?!\d))*`;
const AMOUNT = String.raw`${DIGITS}(?:\.\d+)?(?:(?:${SCALES.map(([name]) => name).join("|")})\b)?`;

/**
 * As Report.probe: any case, spacing, apostrophe and thousands commas, but "$49" is not in "$490".
 * A `near` match may go on with letters, as "13th" does, or spell an amount another way.
 */
function patternFor(phrase, near = false) {
  const text = phrase.trim();
  if (!text) return null;
  const pieces = text.match(new RegExp(String.raw`${near ? AMOUNT : DIGITS}|\s+|.`, "gisu"));
  const before = /^[\p{L}\p{N}]/u.test(text) ? String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?<!\d[.,](?=\d))` : "";
  // A date is whole ahead of the T that opens its clock.
  const after = /[\p{L}\p{N}]$/u.test(text) ? String.raw`(?:(?![A-Za-z0-9])|(?=T\d\d:))(?!(?<=\d)[.,]\d)` : "";
  const spelt = pieces.map((piece) => (near && /^\d/.test(piece) ? amountLike(piece) : spellingsOf(piece)));
  return new RegExp(before + spelt.join("") + (near && after ? "[A-Za-z]*" : "") + after, "giu");
}

const literally = (text) => text.match(new RegExp(String.raw`${DIGITS}|\s+|.`, "gsu")).map(spellingsOf).join("");

/** The piece itself, its amount in digits, and the conversation's own spellings of that amount. */
function amountLike(piece) {
  const [, scale = 1] = SCALES.find(([name]) => piece.toLowerCase().endsWith(name.toLowerCase())) ?? [];
  const amount = String(Number((parseFloat(piece.replaceAll(",", "")) * scale).toPrecision(15)));
  const others = piece.length > 15 ? [] : [amount, ...(data.amounts[amount] ?? [])];
  return `(?:${[piece, ...others].map(literally).join("|")})`;
}

/** These include JSON's escapes, as in tool calls, their results and the JSON view. */
function spellingsOf(piece) {
  if (/^\d/.test(piece)) return piece.replaceAll(",", "").replace(/\B(?=(?:\d{3})+$)/g, ",?");
  if (/^\s/.test(piece)) return String.raw`(?:\s|\\{1,2}[nrt])+`;
  if (/["“”]/.test(piece)) return String.raw`\\{0,3}["“”]`;
  if (/['‘’ʼ]/.test(piece)) return String.raw`(?:['‘’ʼ]|\\{1,2}u201[89])`;
  if (piece === "\\") return String.raw`\\{1,4}`;
  if (piece < "\x80") return piece.replace(/[.*+?^${}()|[\]]/, "\\$&");
  const escapes = piece.split("").map((unit) => String.raw`\\{1,2}u` + unit.charCodeAt().toString(16).padStart(4, "0"));
  return `(?:${piece}|${escapes.join("")})`;
}

const holds = (text, pattern) => text.search(pattern) >= 0;

const spokenIn = (index) => textsOf(wireOf(index));
const labelsIn = (index) => [wireOf(index).name ?? "", data.messages[index].time ?? ""];

/** The messages, but for instructions, in which `read` finds the phrase. */
function messagesWith(pattern, read) {
  return data.messages.flatMap(({ turn }, index) => (turn && read(index).some((text) => holds(text, pattern)) ? [index] : []));
}

/** A phrase stands for itself if it was ever said, and else for what comes near it, or else for a label. */
function searchFor(phrase) {
  const [exact, near] = [patternFor(phrase), patternFor(phrase, true)];
  if (!exact) return { phrase: "", exact, near, pattern: null, said: [], mentions: new Set() };
  const said = messagesWith(exact, spokenIn);
  const nearly = said.length ? [] : messagesWith(near, spokenIn);
  const found = [said, nearly].find((indexes) => indexes.length) ?? messagesWith(exact, labelsIn);
  const mentions = new Set(found.map((index) => data.messages[index].turn));
  return { phrase, exact, near, pattern: nearly.length ? near : exact, said, nearly, mentions };
}

/** What a request says in words, as [part, text]. Memory's list of names counts, and its headings do not. */
function wordsSent(view) {
  const named = view.entries.flatMap((entry) => entry.blocks.flat()).filter((line) => line.startsWith?.(data.alsoNamed));
  return [
    ...view.entries.flatMap((entry) => textsOf(entry.own).map((text) => [entry.part, text])),
    ...view.quotes.map((quote) => [quote.part, quote.fromTool ? lineText(quote) : quotedWords(quote)]),
    ...named.map((line) => ["notes", line.slice(data.alsoNamed.length)]),
    ...(data.tools && !view.step.refused ? [["tools", brief(data.tools)]] : []),
  ];
}

function partsCarrying(view, pattern) {
  const parts = new Set(wordsSent(view).flatMap(([part, text]) => (holds(text, pattern) ? [part] : [])));
  return data.parts.filter((part) => parts.has(part));
}

/** The parts whose headings, labels or remarks hold the phrase. Each goes with the quote below it. */
function partsLabelledWith(view, pattern) {
  const labelled = ({ own }) => [own.name, own.time, own.timestamp].some((label) => label && holds(brief(label), pattern));
  const parts = new Set(view.entries.filter(labelled).map((entry) => entry.part));
  for (const block of view.entries.flatMap((entry) => entry.blocks)) {
    let part = block.findLast((line) => line.part)?.part ?? "recall";
    for (const line of block.toReversed()) {
      part = line.part ?? part;
      if (holds(lineText(line), pattern)) parts.add(part);
    }
  }
  return data.parts.filter((part) => parts.has(part));
}
