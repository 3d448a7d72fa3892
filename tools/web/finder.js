// The box that finds an item, document or row as its title is typed: an ARIA combobox.
import { $, html, named, sentence } from "./dom.js";
import { ask, Channel } from "./server.js";

const PAUSE_MS = 80;

export function startFinder(choose) {
  const input = $("#find");
  const popup = $("#popup");
  const list = $("#matches");
  const channel = new Channel(list, (error) => offer([], sentence(error.message)));
  let matches = null; // null unless they belong to the text in the box
  let active = 0;
  let timer;

  function activate(place) {
    active = place;
    [...list.children].forEach((option, i) => (option.ariaSelected = i === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function offer(found, note) {
    matches = found;
    const option = (item, i) =>
      html(
        "li",
        { id: `match-${i}`, role: "option", click: () => pick(item) },
        named(item),
        item.title && html("bdi", { class: "id" }, item.id),
      );
    list.replaceChildren(...found.map(option));
    popup.hidden = false;
    input.ariaExpanded = true;
    $(".note", popup).textContent = found.length > 0 ? "" : note;
    activate(0);
  }

  function forget() {
    clearTimeout(timer);
    channel.cancel();
    matches = null;
  }

  function close() {
    forget();
    popup.hidden = true;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }

  function pick(item) {
    close();
    input.value = "";
    choose(item);
  }

  function look(takeFirst) {
    forget();
    const text = input.value.trim();
    if (!text) return close();
    channel.show(ask(`v1/titles?${new URLSearchParams({ text, top: 8 })}`), ({ results }) =>
      takeFirst && results.length > 0 ? pick(results[0]) : offer(results, "Nothing matches."),
    );
  }

  input.addEventListener("input", () => {
    forget();
    timer = setTimeout(() => look(false), PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!matches?.length) look(!step);
    else if (step) activate((active + step + matches.length) % matches.length);
    else pick(matches[active]);
  });
  input.addEventListener("blur", close);
  popup.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would blur
}
