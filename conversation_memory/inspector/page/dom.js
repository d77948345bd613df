// Builds elements. Strings only ever become text nodes or attribute values.

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

function fill(target, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  target.replaceChildren(fragment);
}

/** A button that selects a turn; controls.js listens for it. */
const turnButton = (turn, text, className = "turn") =>
  withAttributes(element("button", className, text), { "data-turn": turn });

/** One that moves the page to a turn's request. */
const seekButton = (turn, text) => withAttributes(element("button", "turn", text), { "data-seek": turn });

/** Code and tables need a fixed width. */
const textClass = (text) => (/\n[ \t|]|```/.test(text) ? "said code" : "said");

const speakerOf = (wire) => (wire.name ? `${wire.name} (${wire.role})` : wire.role);

/** The text, with each match of the pattern marked. */
function marked(text, pattern) {
  const fragment = document.createDocumentFragment();
  let done = 0;
  for (const match of pattern ? text.matchAll(pattern) : []) {
    fragment.append(text.slice(done, match.index), element("mark", "", match[0]));
    done = match.index + match[0].length;
  }
  fragment.append(text.slice(done));
  return fragment;
}

/** By most of its letters, since a name or a figure at its start would mislead the browser. */
function directed(target) {
  const count = (letters) => target.textContent.match(letters)?.length ?? 0;
  const leftward = count(/[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/g);
  return leftward && 2 * leftward > count(/\p{L}/gu) ? withAttributes(target, { dir: "rtl" }) : target;
}

const isolated = (content) => directed(element("bdi", "", content));
const speech = (className, content) => directed(element("p", className, content));

/** The text cut at its spans, [start, end, part], and each piece passed to `inside` or `outside`. */
function divided(text, spans, inside, outside) {
  const fragment = document.createDocumentFragment();
  let done = 0;
  for (const [start, end, part] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (start > done) fragment.append(outside(text.slice(done, start)));
    if (end > done) fragment.append(inside(text.slice(Math.max(start, done), end), part));
    done = Math.max(done, end);
  }
  if (done < text.length) fragment.append(outside(text.slice(done)));
  return fragment;
}

/** Scrolls one panel, and never the page. */
function reveal(panel, target) {
  if (!target) return;
  const offset = target.getBoundingClientRect().top - panel.getBoundingClientRect().top;
  if (offset < 0 || offset > panel.clientHeight - target.offsetHeight - 8) {
    panel.scrollTop += offset - panel.clientHeight / 3;
  }
}

