// Elements are built here and nowhere parsed from text, so that all text stays text.

export const byId = (id) => document.getElementById(id);

// Keys that begin with "--" are CSS variables, and those with "on" are listeners.
export function set(node, attributes) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value);
  }
  return node;
}

function filled(node, attributes, children) {
  set(node, attributes).append(...children.filter(Boolean));
  return node;
}

export const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (attributes, ...children) => el("button", { type: "button", ...attributes }, ...children);

// A screen reader announces a live region whenever it is written, and a selection in it is lost.
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawn = new WeakMap();

// The focus returns to the control with the same `data-key`.
function keepingFocus(node, change) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  change();
  if (key) (node.querySelector(`[data-key="${CSS.escape(key)}"]`) ?? node).focus({ preventScroll: true });
}

// Rebuild a node only when its data has changed.
export function redraw(node, data, build) {
  const signature = JSON.stringify(data);
  if (drawn.get(node) === signature) return;
  drawn.set(node, signature);
  keepingFocus(node, () => node.replaceChildren(...build().filter(Boolean)));
}

const rowsOf = new WeakMap();

// Rebuild only the rows whose data has changed. The others keep what is typed, open or being read in them.
// Each row is [its data, a function that builds it].
export function redrawRows(node, rows) {
  const [before, after] = [rowsOf.get(node) ?? new Map(), new Map()];
  for (const [data, build] of rows.filter(Boolean)) {
    let signature = JSON.stringify(data);
    while (after.has(signature)) signature += "+";
    after.set(signature, before.get(signature) ?? build());
  }
  rowsOf.set(node, after);
  keepingFocus(node, () => {
    for (const [signature, row] of before) if (!after.has(signature)) row.remove();
    [...after.values()].forEach((row, index) => node.children[index] === row || node.insertBefore(row, node.children[index] ?? null));
  });
}

export const empty = (text) => el("li", { class: "empty" }, text);

// A click on the backdrop has the dialog itself as its target.
export function closeOnBackdrop(dialog) {
  dialog.addEventListener("click", ({ target, detail }) => target === dialog && detail === 1 && dialog.close());
}

// The second click of a double click may land on a button that has only just appeared under the pointer.
export const isSecondClick = (event) => event.detail > 1;
