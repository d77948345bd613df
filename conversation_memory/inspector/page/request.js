// The request of the chosen turn, by part or as JSON.

function drawRequest(state) {
  const { view, asJson } = state;
  const panel = byId("request");
  byId("request-title").textContent = `The exact request at turn ${number(view.turn)}`;
  byId("as-json").setAttribute("aria-pressed", asJson);
  byId("copy").hidden = Boolean(view.step.refused);
  byId("copy").textContent = "Copy";
  if (view.step.refused) {
    fill(panel, [element("p", "empty", `No request could be made. ${view.step.refused}`)]);
  } else if (asJson) {
    fill(panel, [element("pre", "", marked(jsonOf(view), state.pattern))]);
    reveal(panel, panel.querySelector("mark"));
  } else {
    fill(panel, [...toolsIn(state), ...view.entries.map((entry) => messageIn(entry, state))]);
    reveal(panel, panel.querySelector(".chosen mark") ?? panel.querySelector("mark") ?? panel.querySelector(".chosen"));
  }
}

const jsonOf = (view) => exactJson(bodyOf(view), null, 2);

async function copyRequest({ view }) {
  try {
    await navigator.clipboard.writeText(jsonOf(view));
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "The browser refused to copy";
  }
}

function toolsIn(state) {
  if (!data.tools) return [];
  return [element("div", "message", element("h3", "label", "tools"), rowOf(element("p", "said", marked(brief(data.tools), state.pattern)), "tools", 0, state))];
}

function messageIn(entry, state) {
  const label = [speakerOf(entry.own), ...labelsOf(entry.own)].join(" · ");
  const message = element("div", "message", element("h3", "label", marked(label, state.pattern)));
  for (const line of entry.blocks.flat()) {
    const frame = () => element("div", "row frame", element("p", "said", marked(line, state.pattern)));
    message.append(line.part ? rowOf(quoteIn(line, state), line.part, line.turn, state) : frame());
  }
  const originals = entry.cut ? uncutTexts(entry) : [];
  textsOf(entry.own).forEach((text, at) => {
    message.append(rowOf(speech("said", marked(text, state.pattern)), entry.part, entry.turn, state));
    if (originals[at] && originals[at] !== text) message.append(cutFrom(originals[at], text));
  });
  for (const src of picturesOf(entry.own)) message.append(withAttributes(element("img"), { src, alt: "The picture above" }));
  return message;
}

/** The speaker and the words each run in their own direction. */
function quoteIn(line, { pattern }) {
  const text = lineText(line);
  const words = quotedWords(line);
  const label = text.slice(0, -words.length - 1);
  return element("p", "said", isolated(marked(label.slice(0, -3), pattern)), label.slice(-3), isolated(marked(words, pattern)), "”");
}

function cutFrom(original, sent) {
  const cut = divided(original, keptOf(original, sent), () => "\0", (text) => text).textContent.replace(/\0[\s\0]*/g, "\n…\n");
  return element("details", "cut", element("summary", "", "What was cut, and not sent"), element("p", "said", cut));
}

function rowOf(paragraph, part, turn, { selected }) {
  const row = element("div", `row ${part}`, paragraph);
  if (turn) {
    // The cells reach every turn by keyboard, so these hundreds of buttons stay out of the tab order.
    row.append(withAttributes(turnButton(turn, `${part} · ${turn}`), { tabindex: -1, title: `Turn ${turn}` }));
    row.classList.toggle("chosen", turn === selected);
  }
  return row;
}

