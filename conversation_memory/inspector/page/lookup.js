// Says which part of the request carries a turn or a phrase, and shows that turn as it was said.

const PART_NAMES = {
  system: "the system prompt",
  tools: "the tools",
  record: "the record",
  notes: "the notes",
  window: "the window",
  recall: "recall",
};
const MOST_MENTIONS = 12;

function drawLookup(state) {
  const { pattern, selected } = state;
  const verdict = element("span", "", ...(pattern ? phraseVerdict(state) : selected ? turnVerdict(state) : []));
  // It is read aloud when it changes, so it is left alone while it stays the same.
  if (verdict.textContent !== byId("verdict").textContent) fill(byId("verdict"), [verdict]);
  const hint = "Click a turn, or search for a phrase, to see which part of this request carries it, and why.";
  const story = selected ? storyOf(selected, state.view) : [];
  const marks = marksAt(state.view.turn).filter((mark) => data.passages[mark.passage][0] === selected);
  const judged = marks.length ? [element("div", "", element("h3", "label", "The condenser’s marks"), ...marks.map(markOf))] : [];
  const said = selected ? messagesByTurn[selected].map((index) => asSaid(index, state)) : [];
  fill(byId("detail"), pattern || selected ? [...mentionsOf(state), ...story, ...said, ...judged] : [element("p", "empty", hint)]);
  if (selected !== shown.selected) byId("detail").scrollTop = 0;
  shown.selected = selected;
  reveal(byId("detail"), byId("detail").querySelector("mark"));
}

function tags(parts) {
  return parts.flatMap((part, at) => [
    at === 0 ? "" : at === parts.length - 1 ? " and " : ", ",
    element("span", `tag ${part}`, PART_NAMES[part]),
  ]);
}

const notSent = () => element("span", "tag missing", "not sent");

function turnVerdict({ view, selected }) {
  const name = `Turn ${number(selected)}`;
  if (selected > view.turn) return [`${name} has not happened yet`];
  if (view.step.refused) return [`${name} was `, notSent(), `: the request at turn ${number(view.turn)} was refused`];
  const quoted = view.quotes.filter((quote) => quote.turn === selected).map((quote) => quote.part);
  const parts = data.parts.filter((part) => part === view.fateOf(selected) || quoted.includes(part));
  return parts.length ? [`${name} is carried by `, ...tags(parts)] : [`${name} was `, notSent()];
}

function phraseVerdict({ view, exact, near, said, nearly }) {
  const parts = partsCarrying(view, exact);
  if (parts.length) return ["Carried by ", ...tags(parts)];
  const fate = ([first], lead) => [first < view.step.end ? `${lead}, but ` : "Not said yet, so ", notSent()];
  const firstIn = (texts) => `“\u2068${texts.find((text) => holds(text, near)).match(near)[0]}\u2069”`;
  const [nearParts, labelled] = [partsCarrying(view, near), partsLabelledWith(view, exact)];
  const nearSent = nearParts.length && [`A near match, ${firstIn(wordsSent(view).map(([, text]) => text))}, is carried by `, ...tags(nearParts)];
  const asLabel = labelled.length && ["Sent as a heading or label in ", ...tags(labelled)];
  const [verdict, ...others] = [
    said.length && fate(said, "Said"),
    nearSent || (nearly.length && [`A near match, ${firstIn(spokenIn(nearly[0]))}. `, ...fate(nearly, "Said")]),
    asLabel,
  ].filter(Boolean);
  if (!verdict) return ["Never said, and ", notSent()];
  return [...verdict, ...others.map((remark) => element("small", "", ...remark))];
}

function mentionsOf({ mentions, selected }) {
  if (!mentions.size) return [];
  const turns = [...mentions];
  const first = Math.max(0, Math.min(turns.indexOf(selected) - MOST_MENTIONS / 2, turns.length - MOST_MENTIONS));
  const buttons = turns
    .slice(first, first + MOST_MENTIONS)
    .map((turn) => withAttributes(turnButton(turn, number(turn), ""), { "aria-pressed": turn === selected }));
  const lead = turns.length > 1 ? `Found in ${number(turns.length)} turns:` : "Found in turn";
  return [element("p", "mentions", lead, ...buttons)];
}

/** One message, with the words that this request carries underlined in their part's colour. */
function asSaid(index, { view, pattern }) {
  const wire = wireOf(index);
  const { turn, speech: source, time } = data.messages[index];
  const sent = view.entries.find((entry) => entry.index === index);
  const quotes = view.quotes.filter((quote) => quote.turn === turn && quote.original === source);
  const kept = (text, part) => element("span", `kept ${part}`, marked(text, pattern));
  const left = (text) => marked(text, pattern);
  let texts;
  let fate;
  if (sent?.cut) {
    texts = uncutTexts(sent).map((text, at) => divided(text, keptOf(text, textsOf(sent.own)[at] ?? ""), kept, left));
    fate = `${sent.cut.old ? "cleared" : "cut to fit"}, underlined words sent`;
  } else if (sent) {
    texts = textsOf(sent.own).map((text) => kept(text, "window"));
    fate = "sent whole";
  } else if (quotes.length) {
    const spans = quotes.flatMap((quote) => quote.spans.map((span) => [...span, quote.part]));
    texts = [divided(data.texts[source], spans, kept, left)];
    fate = "underlined words sent";
  } else {
    texts = textsOf(wire).map(left);
    const traced = view.quotes.some((quote) => quote.fromTool && quote.turn === turn);
    fate = traced && CALL_FIELDS.some((field) => wire[field]) ? "sent if its result is quoted" : "not sent";
    if (index >= view.step.end) fate = "comes after this request";
  }
  const label = element("h3", "label", marked([speakerOf(wire), time, fate].filter(Boolean).join(" · "), pattern));
  return element("div", "", label, ...texts.map((text) => speech(textClass(text.textContent), text)));
}

