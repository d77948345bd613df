// Tells when a turn left each part of the request, and why, from what moves.py wrote.

const MOST_RECALLS = 6;

function storyOf(turn, view) {
  if (turn > view.turn) return [];
  const moves = (data.moves[turn] ?? []).map((move, index, all) => toldOf(turn, move, all[index - 1]?.[1] ?? "window"));
  const events = [...clearingsOf(turn, view), ...moves].filter(([at]) => at <= view.turn).sort((a, b) => a[0] - b[0]);
  if (!events.length) events.push([turn, "window", "Entered the window.", "The newest turns are sent whole."]);
  return [element("ol", "story", ...events.map(eventOf)), ...recallsOf(turn, view)];
}

function eventOf([at, place, what, ...why]) {
  const headline = element("p", "", seekButton(at, `At turn ${number(at)}`), " ", element("b", "", what));
  return element("li", place, headline, ...why.filter(Boolean).map((words) => element("p", "why", words)));
}

/** When, where to, what happened, and why. */
function toldOf(turn, [at, to, cause, missed], from) {
  if (to === "refused") return [at, "missing", "Its request was refused.", stepAt(at).refused];
  if (to === "window") return [at, to, `Came ${from === "refused" ? "" : "back "}into the window.`, "This request had room for it."];
  const account = accountAt(at);
  const destination = to === "dropped" ? ", and was dropped" : ` for ${PART_NAMES[to]}`;
  const what = {
    dropped: `Came back into ${PART_NAMES[to]}.`,
    refused: to === "dropped" ? "Was dropped." : `Went into ${PART_NAMES[to]}.`,
  }[from] ?? `Left ${PART_NAMES[from]}${destination}.`;
  const tooOld = ["window", "notes"].includes(from) && account.room && turn < account.firstNoted;
  const left = [cause && whyCut(at, ...cause), tooOld && `Notes are now for turn ${number(account.firstNoted)} and later.`];
  const reason = reasonFor(account, turn);
  const why = to === "dropped" ? [...missed.map(reasonOf).map(whyMissed), whatTookTheRoom(account)] : [reason && whyQuoted(reason)];
  return [at, to, what, left.filter(Boolean).join(" "), ...why];
}

function whyCut(at, cause, batch) {
  const { history, limit, tokens } = stepAt(at);
  const turns = batch > 1 ? `${number(batch)} turns` : "this turn";
  return {
    lent: `Recall borrowed the room of ${turns} for one message, and took ${counted(tokens[data.parts.indexOf("recall")], "token")}.`,
    pushed: `The tool rounds of turn ${number(at)} took the room of ${turns}.`,
    outgrown: `The history had grown to ${number(history)} tokens, against a budget of ${number(limit)}. ${batch > 1 ? `The oldest ${turns} left together` : "It was the oldest turn"}.`,
  }[cause];
}

/** What became of its tool rounds while it was in the window. */
function clearingsOf(turn, view) {
  const events = [];
  const known = new Map();
  for (let at = turn; at <= view.turn; at++) {
    const { request, rounds } = stepAt(at);
    if (rounds?.[0] === turn && known.get("rounds") !== rounds[1]) {
      known.set("rounds", rounds[1]);
      events.push([at, "tools", `${counted(rounds[1], "tool round")} had left the window.`, "The oldest rounds leave first, and leave traces while there is room."]);
    }
    const cuts = request.filter((item) => data.cuts[item.cut]?.cap && data.messages[item.message].turn === turn);
    for (const old of [true, false]) {
      const fresh = cuts.filter((item) => data.cuts[item.cut].old === old && known.get(item.message) !== old);
      for (const item of fresh) known.set(item.message, old);
      if (fresh.length) events.push([at, "tools", `${old ? "Cleared" : "Cut"} ${counted(fresh.length, "tool message")}.`, whyCleared(old)]);
    }
  }
  return events;
}

const whyCleared = (old) =>
  old ? "Older outputs and long arguments give way first, oldest first, and keep their gist." : "The latest round was too large for the request.";

function recallsOf(turn, view) {
  if (view.fateOf(turn) === "window" || view.step.refused) return [];
  const recalls = (data.recalls[turn] ?? []).filter((at) => at <= view.turn);
  if (!recalls.length) return [element("p", "recalls", "Recall has not brought it back so far.")];
  const often = recalls.length > MOST_RECALLS ? ` ${number(recalls.length)} times, lately` : "";
  const buttons = recalls.slice(-MOST_RECALLS).map((at) => seekButton(at, number(at)));
  return [element("p", "recalls recall", `Recalled${often} at turn${recalls.length > 1 ? "s" : ""}`, ...buttons)];
}
