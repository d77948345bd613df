// Budget and fidelity over time. The paths are drawn once; a step moves only the cursor and the figures.

const across = (turn) => (TURNS > 1 ? (turn - 1) / (TURNS - 1) : 1);
const share = (part, whole) => (whole ? part / whole : 1);
const percent = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");

/** Heights from 0 to 1 as points. A single turn becomes a level line. */
function pointsOf(heights) {
  const drawn = heights.length > 1 ? heights : [heights[0], heights[0]];
  return drawn.map((height, at) => `${(at / (drawn.length - 1)).toFixed(5)} ${(1 - height).toFixed(4)}`);
}

const curve = (heights) => `M${pointsOf(heights).join("L")}`;
const band = (lower, upper) => `${curve(upper)}L${pointsOf(lower).reverse().join("L")}Z`;

function drawPlot(plot, description, paths, top) {
  const svg = (tag, attributes) =>
    withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  const canvas = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": description });
  canvas.append(...[["rule", "M0 0H1M0 .5H1"], ...paths].map(([name, d]) => svg("path", { class: name, d })));
  plot.classList.toggle("dense", TURNS > 300);
  plot.append(canvas, element("i", "cursor"), element("span", "axis", top), element("span", "axis low", "0"));
  return plot;
}

const limit = data.steps.reduce((most, step) => Math.max(most, step.limit), 1);
const usedParts = data.parts.filter((_, at) => data.steps.some((step) => step.tokens[at]));

function plotBudget() {
  const top = (count) => data.steps.map((step) => sum(step.tokens.slice(0, count)) / limit);
  const areas = data.parts.map((part, at) => [`area ${part}`, band(top(at), top(at + 1))]);
  const most = limit < 10000 ? number(limit) : `${number(Math.round(limit / 1000))}k`;
  drawPlot(byId("budget-plot"), "Tokens by part, turn by turn", areas, most);
}

function plotFidelity(kind, at) {
  const [ours, truncation] = [1, 2].map((side) =>
    data.steps.map((step) => share(step.fidelity[at][side], step.fidelity[at][0])),
  );
  const lower = ours.map((height, turn) => Math.min(height, truncation[turn]));
  const paths = [
    ["gain", band(lower, ours)],
    ["loss", band(lower, truncation)],
    ["truncation", curve(truncation)],
    ["ours", curve(ours)],
  ];
  const plot = drawPlot(element("div", "plot"), `Share of ${kind}s carried, turn by turn`, paths, "100%");
  return element("figure", "", plot, element("figcaption"));
}

plotBudget();
fill(byId("fidelity-plots"), data.kinds.map(plotFidelity));

function drawCharts({ view: { turn, step } }) {
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.style.setProperty("--at", `${100 * across(turn)}%`);
  }
  const margin = step.limit < data.budget ? ` (${number(data.budget)} less a safety margin)` : "";
  fill(byId("spent"), [element("b", "", number(sum(step.tokens))), ` of ${number(step.limit)} tokens${margin}`]);
  const tokens = (part) => element("b", "", number(step.tokens[data.parts.indexOf(part)]));
  fill(
    byId("budget-legend"),
    usedParts.map((part) => element("li", part, element("i"), `${part} `, tokens(part))),
  );
  document.querySelectorAll("figcaption").forEach((caption, at) => {
    const [said, ours, truncation] = step.fidelity[at];
    const figures = element("span", "", element("b", "", percent(ours, said)), ` vs ${percent(truncation, said)}`);
    fill(caption, [element("span", "", counted(said, data.kinds[at])), figures]);
  });
}

