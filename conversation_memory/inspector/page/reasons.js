// Puts what accounts.py wrote into words. It decides nothing, and touches nothing on the page.

const SPENT_ON = {
  task: "part of the task|parts of the task",
  instruction: "lasting instruction|lasting instructions",
  note: "note|notes",
  lent: "passage of a lent turn|passages of lent turns",
  rank: "passage by rank|passages by rank",
  held: "passage that it held before|passages that it held before",
  trace: "tool trace|tool traces",
};
const OUTCOMES = {
  late: "The room was used up before its turn came.",
  long: "With its context, it was too long for the room that was left.",
  tied: "It is tied to too many other passages to be quoted.",
};
const LONGEST_CITED = 70; // characters

const reasonOf = ([purpose, place, of, judge, passage, outcome]) => ({ purpose, place, of, judge, passage, outcome });
const accountAt = (turn) => data.accounts[stepAt(turn).account];

/** Why a request quotes a turn, or one text of it. What was chosen for its own sake comes first. */
function reasonFor(account, turn, original) {
  const row = account?.quoted.find((row) => row[0] === turn && (original ?? row[1]) === row[1]);
  return row && reasonOf(row.slice(2));
}

function passageOf(index) {
  const [turn, text, start, end] = data.passages[index];
  return { turn, text: data.texts[text].slice(start, end) };
}

/** Isolated, so that words which run right to left leave the sentence around them alone. */
function opening(index) {
  const characters = [...passageOf(index).text.replace(/\s+/g, " ")];
  return `“\u2068${characters.slice(0, LONGEST_CITED).join("")}${characters.length > LONGEST_CITED ? "…" : ""}\u2069”`;
}

function whoRanked({ judge }) {
  if (judge === "unread") return "The fallback ranked it, as no model had read it.";
  if (judge === "passed over") return "The condenser read it and did not choose it, so the fallback ranked it lower.";
  return `The condenser marked it ${judge || "with a weight"}.`;
}

const placeOf = ({ place, of }) => `${number(place)} of ${number(of)}`;

function whyQuoted(reason) {
  const { purpose, judge, passage, outcome } = reason;
  if (purpose === "trace") return "Its tool calls left a trace.";
  const cited = opening(passage);
  const why = {
    task: `${cited} is part of the agent’s task.`,
    instruction: `${cited} is a lasting instruction, ${judge === "lasting" ? "as the condenser marked it" : "by the fallback’s pattern for plain English ones"}.`,
    note: `${cited} is a note: the newest turns outside the window keep each message’s best passage. ${whoRanked(reason)}`,
    rank: `${cited} ranked ${placeOf(reason)} passages. ${whoRanked(reason)}`,
    lent: `${cited} ranked ${placeOf(reason)} passages of the turns that were lent. ${whoRanked(reason)}`,
    held: `${cited} was held before recall borrowed room.`,
  }[purpose];
  return outcome === "along" ? `It is quoted as the context of a passage of turn ${number(passageOf(passage).turn)}. ${why}` : why;
}

/** The same in a few words. */
function captionOf(reason) {
  const { purpose, judge, passage, outcome } = reason;
  if (purpose === "trace") return "a tool’s trace";
  if (outcome === "along") return `context for turn ${number(passageOf(passage).turn)}`;
  const who = ["unread", "passed over"].includes(judge) ? "by the fallback" : `marked ${judge}`;
  return purpose === "task" ? "the task" : `${purpose === "rank" ? `rank ${placeOf(reason)}` : purpose}, ${who}`;
}

function whyMissed(reason) {
  const { purpose, place, of, passage, outcome } = reason;
  if (purpose === "trace") return "Its tool calls found no room for a trace: the tools take turns, each with its newest calls first.";
  if (purpose === "wordless") return "It has no speech of its own to quote.";
  if (purpose === "shortlist") {
    return `Only ${counted(of, "message")} are weighed, beside those that the condenser chose, and at first glance its best came in place ${number(place)}. ${whoRanked(reason)}`;
  }
  if (passage === null) return "What it was quoted with gave way to recall.";
  const cited = opening(passage);
  const stood = {
    task: `${cited} is part of the agent’s task.`,
    instruction: `${cited} is a lasting instruction, number ${placeOf(reason)} from the newest.`,
    note: `As a note, ${cited} stood in place ${placeOf(reason)}, newest first.`,
    held: `Of what was held before, ${cited} stood in place ${placeOf(reason)}. ${whoRanked(reason)}`,
  }[purpose];
  const ranked = `Its best passage, ${cited}, ranked ${placeOf(reason)}. ${whoRanked(reason)}`;
  return `${stood ?? ranked} ${OUTCOMES[outcome]}`;
}

function whatTookTheRoom({ room, unlent, spent }) {
  const shares = Object.entries(spent).map(
    ([purpose, [count, tokens]]) => `${number(count)} ${SPENT_ON[purpose].split("|")[count === 1 ? 0 : 1]} (${number(tokens)})`,
  );
  if (!room) return "This request had no room for notes or a record.";
  const lent = unlent > room ? `, not ${number(unlent)}, as recall borrowed the rest` : "";
  const went = shares.length ? `They went to ${new Intl.ListFormat("en").format(shares)}.` : "Nothing fitted in them.";
  return `Notes and record had ${counted(room, "token")}${lent}. ${went}`;
}
