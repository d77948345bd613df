// The condenser's marks, lasting instructions, tool traffic and conflicts, each linked to its turn.

const CONFLICT_KINDS = { figure: "another figure", name: "another name", negation: "a denial" };
const MOST_LISTED = 100;

const showFindings = (id, any) => (byId(id).closest("section").hidden = !any);
showFindings("marks", data.marks.length);
showFindings("replaced", data.marks.some((mark) => mark.replaces.length));
showFindings("instructions", data.instructions.some(([dropped, ...carried]) => dropped || carried.length));
showFindings("traces", lines.some((line) => line.fromTool));
showFindings("cleared", data.cuts.some((cut) => cut.cap));
showFindings("conflicts", data.conflicts.length);

function drawFindings({ view }) {
  if (view === shown.view) return;
  shown.view = view;
  const [dropped, ...carried] = data.instructions[view.step.instructions] ?? [0];
  const marks = marksAt(view.turn);
  const replaced = marks.flatMap((mark) => mark.replaces.map((earlier) => [earlier, mark.passage]));
  listFindings("marks", marks, markOf, "so far");
  listFindings("replaced", replaced, (pair) => replacementOf(pair, view), "so far");
  listFindings("instructions", carried, (saying) => instructionOf(saying, view), `carried${dropped ? `, ${number(dropped)} without room` : ""}`);
  listFindings("traces", view.quotes.filter((quote) => quote.fromTool), traceOf, "in this request");
  listFindings("cleared", view.entries.filter((entry) => entry.cut?.cap), clearedOf, "in this request");
  listFindings("conflicts", data.conflicts.filter(({ pair }) => pair[1][0] <= view.turn), conflictOf, "so far");
}

function listFindings(id, items, draw, caption) {
  const some = items.length > MOST_LISTED ? `; the last ${MOST_LISTED} are shown` : "";
  byId(`${id}-count`).textContent = `${number(items.length)} ${caption}${some}`;
  fill(byId(id), items.length ? items.slice(-MOST_LISTED).map(draw) : [element("p", "empty", "None at this turn.")]);
}

function citation(turn, part, caption, text) {
  const label = element("p", "label", turnButton(turn, `Turn ${number(turn)}`), caption);
  return element("div", part, label, text);
}

const cited = ([turn, text], part, caption) => citation(turn, part, caption, speech("said", data.texts[text]));

function citedPassage(index, part, caption) {
  const { turn, text } = passageOf(index);
  return citation(turn, part, caption, speech("said", text));
}

/** Each passage's latest mark, as of that turn's request. */
const marksAt = (turn) => [...new Map(data.marks.filter(({ at }) => at <= turn).map((mark) => [mark.passage, mark])).values()];

function markOf({ at, passage, grade, words, replaces, needs }) {
  const pair = element("div", "pair", citedPassage(passage, "record", `${grade || "no weight"}, marked at turn ${number(at)}`));
  const ties = (verb, others) => others.map((other) => `${verb} ${opening(other)} of turn ${number(passageOf(other).turn)}.`);
  const notes = [...ties("Replaces", replaces), ...ties("Needs", needs), words.length ? `Also found by: ${words.join(", ")}.` : ""];
  pair.append(...notes.filter(Boolean).map((note) => element("p", "why", note)));
  return pair;
}

function replacementOf([earlier, later], view) {
  const fate = (passage) => (isSent(passage, view) ? "sent" : "not sent");
  return element("div", "pair", citedPassage(earlier, "system", `replaced, ${fate(earlier)}`), citedPassage(later, "record", `replaces it, ${fate(later)}`));
}

function isSent(passage, view) {
  const [turn, text, start, end] = data.passages[passage];
  const overlaps = (quote) => quote.turn === turn && quote.original === text && quote.spans.some((span) => span[0] < end && start < span[1]);
  return view.quotes.some(overlaps) || view.entries.some((entry) => entry.turn === turn && data.messages[entry.index].speech === text);
}

function instructionOf(saying, view) {
  const part = view.fateOf(saying[0]) === "dropped" ? "recall" : view.fateOf(saying[0]);
  return element("div", "pair", cited(saying, part, `in ${PART_NAMES[part]}`));
}

function traceOf(quote) {
  const text = element("p", "said code", lineText(quote));
  return element("div", "pair", citation(quote.turn, quote.part, `in ${PART_NAMES[quote.part]}`, text));
}

function clearedOf({ turn, own, cut }) {
  const what = own.role === "assistant" ? "long arguments" : "an output";
  const caption = `${what} of ${counted(cut.tokens, "token")}, ${cut.old ? "cleared" : "cut"} to at most ${number(cut.cap)}${own.role === "assistant" ? " each" : ""}`;
  return element("div", "pair", citation(turn, "tools", caption, element("p", "said code", textsOf(own).join("\n"))));
}

function conflictOf({ pair: [earlier, later], kind, announced }) {
  const change = `${CONFLICT_KINDS[kind] ?? kind}, ${announced ? "given as a correction" : "with no word of a change"}`;
  return element("div", "pair", cited(earlier, "system", "said first"), cited(later, "missing", change));
}
