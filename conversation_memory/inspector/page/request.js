// The request of the chosen turn, by part or as JSON.

function drawRequest(state) {
  const { view, asJson } = state;
  const panel = byId("request");
  byId("request-title").textContent = `The exact request at turn ${number(view.turn)}`;
  byId("as-json").setAttribute("aria-pressed", asJson);
  if (view.step.refused) {
    fill(panel, [element("p", "empty", `No request could be made. ${view.step.refused}`)]);
  } else if (asJson) {
    fill(panel, [element("pre", "", JSON.stringify(bodyOf(view), null, 2))]);
  } else {
    fill(panel, [...toolsIn(state), ...view.entries.map((entry) => messageIn(entry, state))]);
    reveal(panel, panel.querySelector(".chosen mark") ?? panel.querySelector("mark") ?? panel.querySelector(".chosen"));
  }
}

function toolsIn(state) {
  if (!data.tools) return [];
  return [element("div", "message", element("h3", "label", "tools"), rowOf(brief(data.tools), "tools", 0, state))];
}

function messageIn(entry, state) {
  const label = [speakerOf(entry.own), ...labelsOf(entry.own)].join(" · ");
  const message = element("div", "message", element("h3", "label", label));
  for (const line of entry.blocks.flat()) {
    message.append(line.part ? rowOf(lineText(line), line.part, line.turn, state) : element("p", "row frame", line));
  }
  for (const text of textsOf(entry.own)) message.append(rowOf(text, entry.part, entry.turn, state));
  return message;
}

function rowOf(text, part, turn, { pattern, selected }) {
  const row = element("div", `row ${part}`, element("p", "said", marked(text, pattern)));
  if (turn) {
    // The cells reach every turn by keyboard, so these hundreds of buttons stay out of the tab order.
    row.append(withAttributes(turnButton(turn, `${part} · ${turn}`), { tabindex: -1, title: `Turn ${turn}` }));
    row.classList.toggle("chosen", turn === selected);
  }
  return row;
}

