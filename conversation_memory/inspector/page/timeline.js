// The count, a cell for every turn, and the slider.

const FATES = { window: "in the window", notes: "in the notes", record: "in the record", dropped: "dropped", future: "to come" };

const cells = data.steps.map((_, at) =>
  withAttributes(element("i"), { id: `turn-${at + 1}`, role: "option", "data-turn": at + 1 }),
);
byId("cells").className = TURNS > 600 ? "crowd" : TURNS > 140 ? "many" : "";
byId("cells").style.maxWidth = `${TURNS * 52 + 12}px`;
fill(byId("cells"), cells);
for (const id of ["slider", "turn-box", "pick"]) byId(id).max = TURNS;
byId("last-turn").textContent = number(TURNS);

function drawTimeline({ view, selected, mentions }) {
  byId("seen").textContent = number(view.turn);
  byId("recalled").textContent = number(view.recalled.size);
  for (const count of document.querySelectorAll("[data-count]")) {
    count.textContent = number(view.step.counts[count.dataset.count]);
  }
  cells.forEach((cell, at) => {
    const turn = at + 1;
    const fate = view.fateOf(turn);
    const flags = [view.recalled.has(turn) && "recalled", mentions.has(turn) && "found"].filter(Boolean);
    const className = ["cell", fate, ...flags].join(" ");
    if (cell.className === className) return;
    cell.className = className;
    cell.title = [`Turn ${turn}: ${FATES[fate]}`, ...flags].join(", ");
  });
  drawSelection(cells[selected - 1]);
  const slider = byId("slider");
  slider.value = view.turn;
  slider.style.setProperty("--played", `${100 * across(view.turn)}%`);
  showNumber(byId("turn-box"), view.turn);
  showNumber(byId("pick"), selected);
}

/** What is being typed is left alone while it means the same. */
function showNumber(box, turn) {
  if (box.valueAsNumber !== turn) box.value = turn || "";
}

function drawSelection(cell) {
  const list = byId("cells");
  const previous = list.querySelector("[aria-selected]");
  if (previous === cell) return;
  previous?.removeAttribute("aria-selected");
  cell?.setAttribute("aria-selected", "true");
  list.setAttribute("aria-activedescendant", cell?.id ?? "");
  reveal(list, cell);
}

const cellsInRow = () => cells.filter((cell) => cell.offsetTop === cells[0].offsetTop).length;

