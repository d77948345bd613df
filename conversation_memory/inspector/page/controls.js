// The mouse, fingers and keys.

const THEME_KEY = "conversation-memory-theme";
const SWIPE = 12; // px sideways, before a finger on a chart is taken to seek

let opener = null; // gives the element that had the focus before the side panel took it

/** Storage may be forbidden, and the page works without it. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function toggleTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, root.dataset.theme));
}

/** Panels are drawn anew, so a button that is gone is found again by its turn. */
function rememberOpener(from) {
  if (from.closest(".lookup")) return;
  const panel = from.closest(".scroll");
  opener = () => (from.isConnected ? from : (panel?.querySelector(`[data-turn="${from.dataset.turn}"]`) ?? panel));
}

function openPanel(turn, from) {
  rememberOpener(from);
  select(turn);
  // The cells keep the focus, so that the arrows go on choosing turns.
  if (from.id !== "cells") (byId("detail").querySelector('[aria-pressed="true"]') ?? byId("detail")).focus({ preventScroll: true });
  byId("verdict").scrollIntoView({ block: "nearest" });
}

function closePanel() {
  select(0);
  opener?.()?.focus();
  opener = null;
}

function openSearch(from) {
  rememberOpener(from);
  byId("search").focus();
  byId("search").select();
}

/** What a key does where it was pressed, if anything. */
function actionFor({ key, target, shiftKey }) {
  if (key === "Escape") return closePanel;
  if (target.id === "search") return key === "Enter" && (() => selectNextMention(shiftKey));
  if (target.type === "number") return null;
  if (key === "/") return () => openSearch(target);
  if (key === " ") return !target.matches("button, summary, .scroll") && togglePlay;
  const moves = { ArrowLeft: shiftKey ? -10 : -1, ArrowRight: shiftKey ? 10 : 1 };
  if (!target.matches(".scroll")) Object.assign(moves, { Home: -TURNS, End: TURNS });
  if (target.id !== "cells") return key in moves && (() => seek(state.view.turn + moves[key]));
  if (key === "Enter") return () => (rememberOpener(target), byId("detail").focus());
  Object.assign(moves, { ArrowUp: -cellsInRow(), ArrowDown: cellsInRow() });
  return key in moves && (() => select(within(state.selected + moves[key])));
}

function seekByPointer(plot) {
  let start = null;
  const scrub = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    seek(1 + ((clientX - left) / width) * (TURNS - 1));
  };
  // A finger that goes up or down is scrolling the page.
  const sideways = ({ clientX, clientY }) =>
    start && Math.abs(clientX - start.clientX) > Math.max(SWIPE, Math.abs(clientY - start.clientY));
  plot.addEventListener("click", scrub);
  plot.addEventListener("pointerdown", (event) => (start = event));
  plot.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && (event.pointerType === "mouse" || sideways(event))) scrub(event);
  });
}

document.addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-turn], [data-seek]");
  if (link?.dataset.turn) jump(() => openPanel(Number(link.dataset.turn), link.closest("#cells") ?? link));
  if (!link?.dataset.seek) return;
  jump(() => seek(Number(link.dataset.seek)));
  byId("detail").focus({ preventScroll: true });
});
document.querySelectorAll(".plot").forEach(seekByPointer);
byId("slider").addEventListener("input", ({ target }) => seek(target.valueAsNumber));
byId("turn-box").addEventListener("input", ({ target }) => target.value && seek(target.valueAsNumber));
byId("turn-box").addEventListener("change", ({ target }) => showNumber(target, state.view.turn));
byId("pick").addEventListener("input", ({ target }) => select(target.value ? within(target.valueAsNumber) : 0));
byId("search").addEventListener("input", search);
byId("play").addEventListener("click", togglePlay);
byId("theme").addEventListener("click", toggleTheme);
byId("as-json").addEventListener("click", () => (update({ asJson: !state.asJson }), writeAddress()));
byId("copy").addEventListener("click", () => copyRequest(state));
addEventListener("popstate", followAddress);

const theme = withStorage((storage) => storage.getItem(THEME_KEY));
if (theme) document.documentElement.dataset.theme = theme;
followAddress();
