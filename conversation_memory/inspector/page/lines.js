// The record's lines over their originals, and what the verifier threw out.

const shown = { view: null, selected: 0, account: null, rejected: null };

function drawLines({ view }) {
  const record = view.quotes.filter((quote) => quote.part === "record" && !quote.fromTool);
  // The record changes only at an eviction, and a reader keeps their place in it until then.
  if (shown.account !== view.step.account) drawCondensed(record, data.accounts[(shown.account = view.step.account)]);
  const rejected = data.rejected.filter((line) => line.at <= view.turn);
  if (rejected.length !== shown.rejected?.length) drawRejected((shown.rejected = rejected));
}

function drawCondensed(record, account) {
  const shortened = record.filter((quote) => quote.shortened);
  const whole = record.filter((quote) => !quote.shortened);
  byId("condensed-count").textContent = record.length
    ? `${number(shortened.length)} of ${number(record.length)} shortened`
    : "";
  const none = element("p", "empty", "This request has no record.");
  fill(byId("condensed"), record.length ? [...shortened, ...whole].map((quote) => condensedPair(quote, account)) : [none]);
}

function condensedPair(quote, account) {
  const struck = (text) => {
    const [, before, words, after] = text.match(/^(\s*)(.*\S)?(\s*)$/s);
    return element("span", "", before, words ? element("del", "", words) : "", after);
  };
  const how = captionOf(reasonFor(account, quote.turn, quote.original)) + (quote.shortened ? " · shortened" : "");
  const original = divided(data.texts[quote.original], quote.spans, (text) => text, struck);
  return pairOf("record", quote.turn, how, quotedWords(quote), original);
}

function drawRejected(rejected) {
  const { calls, failures } = data.condenser;
  const failed = failures ? `, ${number(failures)} failed` : "";
  byId("rejected-count").textContent = calls
    ? `${number(rejected.length)} so far · ${counted(calls, "condenser call")} in all${failed}`
    : "";
  const none = element("p", "empty", calls ? "None so far." : "None: no condenser was called in this replay.");
  fill(byId("rejected"), rejected.length ? rejected.toReversed().map(rejectedPair) : [none]);
}

function rejectedPair({ turn, at, line, original, reasons }) {
  const caption = `thrown out at turn ${number(at)}, never sent`;
  const pair = pairOf("missing", turn, caption, withAdditions(line, original), original);
  pair.append(element("ul", "reasons", ...reasons.map((reason) => element("li", "said", reason))));
  return pair;
}

/** The line, with the words that are not in the original picked out. */
function withAdditions(line, original) {
  const wordsOf = (text) => [...text.matchAll(/[\p{L}\p{N}]+/gu)];
  const known = new Set(wordsOf(original).map(([word]) => word.toLowerCase()));
  const added = wordsOf(line).filter(([word]) => !known.has(word.toLowerCase()));
  const spans = added.map((match) => [match.index, match.index + match[0].length]);
  return divided(line, spans, (word) => element("ins", "", word), (text) => text);
}

function pairOf(part, turn, caption, line, original) {
  const font = textClass(original.textContent ?? original);
  const button = withAttributes(turnButton(turn, `Turn ${number(turn)}`), { tabindex: -1 });
  return element(
    "div",
    `pair ${part}`,
    element("p", "label", button, caption),
    speech(`${font} line`, line),
    speech(`${font} original`, original),
  );
}

