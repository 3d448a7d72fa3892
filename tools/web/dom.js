// Builds elements. Strings only ever become text nodes or attributes, never markup.

export const $ = (selector, root = document) => root.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

// An attribute whose value is a function is a listener for the event of that name.
export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const nameOf = (item) => item.title || item.id;

// Isolated, so that a right-to-left title cannot reorder the words around it.
export const named = (item) => html("bdi", {}, nameOf(item));

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : noun.replace(/y$/, "ie") + "s"}`;

export function rounded(number) {
  const size = Math.abs(number);
  if (size >= 1e7 || (size > 0 && size < 1e-3)) return number.toExponential(1);
  return size >= 100 ? Math.round(number).toLocaleString("en") : number.toFixed(size < 0.1 ? 3 : 2);
}

export function sentence(text) {
  return text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

// Replaces a list's rows. The keyboard's focus stays at the same place in the list, or goes to the
// card's heading if no row is left.
export function replaceRows(list, rows) {
  const buttons = (row) => [...row.querySelectorAll("button")];
  const focused = document.activeElement;
  const place = [...list.children].findIndex((row) => row.contains(focused));
  const column = place < 0 ? 0 : buttons(list.children[place]).indexOf(focused);
  list.replaceChildren(...rows);
  if (place < 0) return;
  const row = rows[place] ?? rows.at(-1);
  (row ? buttons(row)[column] : $("h2", list.closest(".card"))).focus({ preventScroll: true });
}
