// Finds a phrase in what was said and in what was sent. Nothing here touches the page.

/** As Report.probe: any case, spacing, apostrophe and thousands commas, but "$49" is not in "$490". */
function patternFor(phrase) {
  const text = phrase.trim();
  if (!text) return null;
  const pieces = text.match(/\d+(?:,\d{3}(?!\d))*|\s+|./gsu);
  const before = /^[\p{L}\p{N}]/u.test(text) ? String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?<!\d[.,](?=\d))` : "";
  // A date is whole ahead of the T that opens its clock.
  const after = /[\p{L}\p{N}]$/u.test(text) ? String.raw`(?:(?![A-Za-z0-9])|(?=T\d\d:))(?!(?<=\d)[.,]\d)` : "";
  return new RegExp(before + pieces.map(spellingsOf).join("") + after, "giu");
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

function messageHolds(wire, pattern, time = wire.time ?? wire.timestamp) {
  return [wire.name ?? "", String(time ?? ""), ...textsOf(wire)].some((text) => holds(text, pattern));
}

const wasSaidIn = (index, pattern) => messageHolds(wireOf(index), pattern, data.messages[index].time);

function turnsSaying(pattern) {
  const saying = data.messages.filter((message, index) => message.turn && wasSaidIn(index, pattern));
  return new Set(saying.map((message) => message.turn));
}

function partsCarrying(view, pattern) {
  const sentText = (quote) => (quote.fromTool ? lineText(quote) : quotedWords(quote));
  const parts = new Set([
    ...view.entries.filter((entry) => messageHolds(entry.own, pattern)).map((entry) => entry.part),
    ...view.quotes.filter((quote) => holds(sentText(quote), pattern)).map((quote) => quote.part),
  ]);
  if (data.tools && !view.step.refused && holds(brief(data.tools), pattern)) parts.add("tools");
  return data.parts.filter((part) => parts.has(part));
}

/** The parts whose headings, labels or remarks hold the phrase. Each goes with the quote below it. */
function partsLabelledWith(view, pattern) {
  const parts = new Set();
  for (const block of view.entries.flatMap((entry) => entry.blocks)) {
    let part = block.findLast((line) => line.part)?.part ?? "recall";
    for (const line of block.toReversed()) {
      part = line.part ?? part;
      if (holds(lineText(line), pattern)) parts.add(part);
    }
  }
  return data.parts.filter((part) => parts.has(part));
}
