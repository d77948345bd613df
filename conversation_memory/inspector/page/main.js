// The page's state, and the mouse and keys that change it.

const PLAY_SECONDS = 30; // the longest that a whole conversation takes to play
const TICK = 160; // ms

const state = { view: null, selected: 0, pattern: null, mentions: new Set(), asJson: false };
let timer = null;

const within = (turn) => Math.min(TURNS, Math.max(1, Math.round(turn)));

function update(changes) {
  Object.assign(state, changes);
  for (const draw of [drawTimeline, drawCharts, drawRequest, drawLookup, drawLines]) draw(state);
}

function goTo(turn) {
  if (within(turn) !== state.view?.turn) update({ view: viewAt(within(turn)) });
}

function seek(turn) {
  pause();
  goTo(turn);
}

function select(turn) {
  // A turn that holds the phrase keeps the search going. Any other asks a new question.
  if (state.mentions.has(turn)) return update({ selected: turn });
  byId("search").value = "";
  update({ selected: turn, pattern: null, mentions: new Set() });
}

function search() {
  const pattern = patternFor(byId("search").value);
  const mentions = pattern ? turnsSaying(pattern) : new Set();
  const [first = 0] = mentions;
  update({ pattern, mentions, selected: first });
}

function selectNextMention(backwards) {
  const turns = [...state.mentions];
  if (turns.length) select(turns.at((turns.indexOf(state.selected) + (backwards ? -1 : 1)) % turns.length));
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").setAttribute("aria-label", "Play");
}

function togglePlay() {
  if (timer) return pause();
  if (state.view.turn === TURNS) goTo(1);
  const stride = Math.ceil((TURNS * TICK) / (PLAY_SECONDS * 1000));
  byId("play").setAttribute("aria-label", "Pause");
  timer = setInterval(() => {
    goTo(state.view.turn + stride);
    if (state.view.turn === TURNS) pause();
  }, TICK);
}

function toggleTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

/** What a key does where it was pressed, if anything. */
function actionFor({ key, target, shiftKey }) {
  if (key === "Escape") return () => select(0);
  if (target.id === "search") return key === "Enter" && (() => selectNextMention(shiftKey));
  if (key === "/") return () => byId("search").select();
  if (key === " ") return !target.matches("button, .scroll") && togglePlay;
  const moves = { ArrowLeft: shiftKey ? -10 : -1, ArrowRight: shiftKey ? 10 : 1 };
  if (!target.matches(".scroll")) Object.assign(moves, { Home: -TURNS, End: TURNS });
  if (target.id !== "cells") return key in moves && (() => seek(state.view.turn + moves[key]));
  Object.assign(moves, { ArrowUp: -cellsInRow(), ArrowDown: cellsInRow() });
  return key in moves && (() => select(within(state.selected + moves[key])));
}

function followAddress() {
  seek(Number(location.hash.match(/^#turn=(\d+)$/)?.[1] ?? TURNS));
}

document.addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
document.addEventListener("click", ({ target }) => {
  const turn = Number(target.closest("[data-turn]")?.dataset.turn);
  if (!turn) return;
  const inDetail = byId("detail").contains(target);
  select(turn);
  if (inDetail) byId("detail").querySelector('[aria-pressed="true"]')?.focus();
});
for (const plot of document.querySelectorAll(".plot")) {
  const scrub = ({ buttons, clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    if (buttons === 1) seek(1 + ((clientX - left) / width) * (TURNS - 1));
  };
  plot.addEventListener("pointerdown", scrub);
  plot.addEventListener("pointermove", scrub);
}
byId("slider").addEventListener("input", ({ target }) => seek(target.valueAsNumber));
byId("search").addEventListener("input", search);
byId("play").addEventListener("click", togglePlay);
byId("theme").addEventListener("click", toggleTheme);
byId("as-json").addEventListener("click", () => update({ asJson: !state.asJson }));
addEventListener("hashchange", followAddress);
followAddress();
