// Lasting instructions, tool traces and conflicts, each linked to its turn.

const CONFLICT_KINDS = { figure: "another figure", name: "another name", negation: "a denial" };

const showFindings = (id, any) => (byId(id).closest("section").hidden = !any);
showFindings("instructions", data.instructions.some(([dropped, ...carried]) => dropped || carried.length));
showFindings("traces", lines.some((line) => line.fromTool));
showFindings("conflicts", data.conflicts.length);

function drawFindings({ view }) {
  if (view === shown.view) return;
  shown.view = view;
  const [dropped, ...carried] = data.instructions[view.step.instructions] ?? [0];
  const instructions = carried.map((saying) => {
    const part = view.fateOf(saying[0]) === "dropped" ? "recall" : view.fateOf(saying[0]);
    return element("div", "pair", cited(saying, part, `in ${PART_NAMES[part]}`));
  });
  listFindings("instructions", instructions, `carried${dropped ? `, ${number(dropped)} without room` : ""}`);
  listFindings("traces", view.quotes.filter((quote) => quote.fromTool).map(traceOf), "in this request");
  listFindings("conflicts", data.conflicts.filter(({ pair }) => pair[1][0] <= view.turn).map(conflictOf), "so far");
}

function listFindings(id, items, caption) {
  byId(`${id}-count`).textContent = `${number(items.length)} ${caption}`;
  fill(byId(id), items.length ? items : [element("p", "empty", "None at this turn.")]);
}

function citation(turn, part, caption, text) {
  const label = element("p", "label", turnButton(turn, `Turn ${number(turn)}`), caption);
  return element("div", part, label, text);
}

const cited = ([turn, text], part, caption) => citation(turn, part, caption, element("p", "said", data.texts[text]));

function traceOf(quote) {
  const text = element("p", "said code", lineText(quote));
  return element("div", "pair", citation(quote.turn, quote.part, `in ${PART_NAMES[quote.part]}`, text));
}

function conflictOf({ pair: [earlier, later], kind, announced }) {
  const change = `${CONFLICT_KINDS[kind]}, ${announced ? "given as a correction" : "with no word of a change"}`;
  return element("div", "pair", cited(earlier, "system", "said first"), cited(later, "missing", change));
}
