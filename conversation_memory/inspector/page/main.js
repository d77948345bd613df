// The page's state, and its address.

const PLAY_SECONDS = 30; // the longest that a whole conversation takes to play
const TICK = 160; // ms

const state = { view: null, selected: 0, asJson: false, ...searchFor("") };
let timer = null;
let addressTimer = null;

const within = (turn) => Math.min(TURNS, Math.max(1, Math.round(turn)));

function update(changes) {
  Object.assign(state, changes);
  for (const draw of [drawTimeline, drawCharts, drawRequest, drawLookup, drawLines, drawFindings]) draw(state);
  // Only once the page rests, since browsers limit how often an address may change.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, TICK + 40);
}

function goTo(turn) {
  if (within(turn) === state.view?.turn) return;
  update({ view: viewAt(within(turn)) });
  reveal(byId("cells"), cells[state.view.turn - 1]);
}

function seek(turn) {
  pause();
  goTo(turn);
}

function select(turn) {
  // A turn that holds the phrase keeps the search going. Any other asks a new question.
  if (state.mentions.has(turn)) return update({ selected: turn });
  byId("search").value = "";
  update({ selected: turn, ...searchFor("") });
}

function search() {
  const found = searchFor(byId("search").value);
  const [first = 0] = found.mentions;
  update({ ...found, selected: first });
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

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const turnIn = (name) => (/^\d+$/.test(wanted.get(name)) ? within(wanted.get(name)) : 0);
  const found = searchFor(wanted.get("find") ?? "");
  const [first = 0] = found.mentions;
  byId("search").value = found.phrase;
  pause();
  update({ view: viewAt(turnIn("turn") || TURNS), selected: turnIn("why") || first, asJson: wanted.has("json"), ...found });
  reveal(byId("cells"), cells[state.view.turn - 1]);
}

function address({ view, selected, phrase, asJson }) {
  const fields = Object.entries({ turn: view.turn, why: selected, find: phrase, json: Number(asJson) });
  return `#${new URLSearchParams(fields.filter(([, value]) => value))}`;
}

function writeAddress() {
  if (location.hash !== address(state)) history.replaceState(null, "", address(state));
}

/** Follows a link within the page, so that Back returns to the view that it was in. */
function jump(move) {
  writeAddress();
  move();
  if (location.hash !== address(state)) history.pushState(null, "", address(state));
}
