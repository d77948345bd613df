// Tells when a turn left each part of the request, and why, from what moves.py wrote.

const MOST_RECALLS = 6;
const OUTRANKED = "The record is full of passages that rank higher, of any age, and none of this turn’s found room.";
const UNTRACED = "Its tool calls left no trace: each tool’s newest calls come first, while there is room.";

function storyOf(turn, view) {
  if (turn > view.turn) return [];
  const moves = (data.moves[turn] ?? []).filter(([at]) => at <= view.turn);
  const events = moves.map(([at, to], index) => {
    const from = moves[index - 1]?.[1] ?? "window";
    return eventOf(at, to, ...wordsFor(turn, at, from, to));
  });
  if (!moves.length) events.push(eventOf(turn, "window", "Entered the window.", "The newest turns are sent whole."));
  return [element("ol", "story", ...events), ...recallsOf(turn, view)];
}

function eventOf(at, place, what, why) {
  const headline = element("p", "", seekButton(at, `At turn ${number(at)}`), " ", element("b", "", what));
  return element("li", place, headline, element("p", "why", why));
}

/** What happened, and why. */
function wordsFor(turn, at, from, to) {
  const eviction = data.evictions[at];
  if (to === "window") return ["Came back into the window.", "This request had room for it again."];
  if (from === "dropped") {
    return [`Came back into ${PART_NAMES[to]}.`, "Notes and record are chosen afresh from the original words, and this time it had a place."];
  }
  const what = `Left ${PART_NAMES[from]}${to === "dropped" ? ", and was dropped" : ` for ${PART_NAMES[to]}`}.`;
  const why = [
    from === "window" && whyCut(at, eviction),
    from !== "record" && to !== "notes" && whyNotNoted(turn, from, eviction),
    to === "notes" && "The newest turns outside the window get a note: their best passages, as said.",
    to === "record" && "The record keeps lasting instructions, tool traces and the passages that rank highest, and this turn has a part in them.",
    to === "dropped" && whyDropped(turn, eviction),
    eviction.recall && (from === "window" || to === "dropped") && `Recall, which may borrow room for one message, took ${number(eviction.recall)} tokens.`,
  ];
  return [what, why.filter(Boolean).join(" ")];
}

function whyCut(at, { history, batch }) {
  const company = batch > 1 ? `${number(batch)} left together` : "this time it left alone";
  const sizes = `The history had grown to ${number(history)} tokens, against a budget of ${number(stepAt(at).limit)}.`;
  return `${sizes} The oldest turns leave in batches, and ${company}.`;
}

function whyNotNoted(turn, from, { oldestNote, quotes }) {
  if (!quotes) return "";
  if (turn > oldestNote) return "The notes had no room for it.";
  return from === "notes" ? "A note lasts while it is among the newest." : "Notes go only to the newest turns that have left.";
}

function whyDropped(turn, { quotes }) {
  const usedTools = messagesByTurn[turn].some((index) => ["tool", "function"].includes(data.messages[index].wire.role));
  if (!quotes) return "There was no room to quote anything.";
  return `${OUTRANKED} ${usedTools ? UNTRACED : ""}`.trim();
}

function recallsOf(turn, view) {
  if (view.fateOf(turn) === "window") return [];
  const recalls = (data.recalls[turn] ?? []).filter((at) => at <= view.turn);
  if (!recalls.length) return [element("p", "recalls", "Recall has not brought it back so far.")];
  const often = recalls.length > MOST_RECALLS ? ` ${number(recalls.length)} times, lately` : "";
  const buttons = recalls.slice(-MOST_RECALLS).map((at) => seekButton(at, number(at)));
  return [element("p", "recalls recall", `Recalled${often} at turn${recalls.length > 1 ? "s" : ""}`, ...buttons)];
}
