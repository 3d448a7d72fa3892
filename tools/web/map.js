// The map of the catalogue, with the open item, its neighbours and the listed results marked.
import { Card } from "./card.js";
import { $, counted, html, nameOf, svg } from "./dom.js";
import { ask } from "./server.js";

const [WIDTH, HEIGHT, MARGIN] = [440, 400, 18]; // as the viewBox has them
const COLOURS = 8;
const REACH = 24; // how near the pointer must come to a point
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const ring = (point, r, kind) => svg("circle", { cx: point.x, cy: point.y, r, class: kind });

function commonestTags(points) {
  const counts = new Map();
  for (const { tag } of points) if (tag) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, COLOURS);
}

export class CatalogMap {
  #card = new Card("#map");
  #picture = $("#map svg");
  #points = new Map(); // by id, in the picture's coordinates
  #marked = { opened: null, neighbours: [], listed: [] };
  #cursor = null;

  constructor(open) {
    const on = (type, listener) => this.#picture.addEventListener(type, listener);
    on("pointermove", (event) => this.#point(this.#under(event)));
    on("pointerleave", () => this.#point(null));
    on("blur", () => this.#point(null));
    on("click", (event) => {
      this.#point(this.#under(event));
      if (this.#cursor) open(this.#cursor);
    });
    on("keydown", (event) => {
      if (event.key === "Enter" && this.#cursor) open(this.#cursor);
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      this.#step(...ARROWS[event.key]);
    });
  }

  // Gives `drawn` the points, the most popular first.
  load(noun, drawn) {
    this.#card.heading("Laying it out…");
    const request = ask("v1/map");
    request.catch(() => this.#card.heading("No map"));
    this.#card.show(request, ({ total, points }) => {
      const some = points.length < total ? `${points.length.toLocaleString("en")} of ` : "";
      this.#card.heading(`${some}${counted(total, noun)}, similar ones close`);
      this.#draw(points);
      drawn(points);
    });
  }

  mark(changes) {
    const { opened, neighbours, listed } = Object.assign(this.#marked, changes);
    const placed = (items) => items.map((item) => this.#points.get(item?.id)).filter(Boolean);
    const centres = placed([opened]);
    const link = (from, to) => svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y });
    $("#links").replaceChildren(
      ...centres.flatMap((centre) => placed(neighbours).map((point) => link(centre, point))),
    );
    $("#marks").replaceChildren(
      ...placed(listed).map((point) => ring(point, point.r + 2, "listed")),
      ...centres.map((centre) => ring(centre, 6, "opened")),
    );
  }

  #draw(points) {
    const tags = commonestTags(points);
    const size = points.length > 600 ? 0.65 : 1;
    const dots = points.map((item, rank) => {
      const x = WIDTH / 2 + item.x * (WIDTH / 2 - MARGIN);
      const y = HEIGHT / 2 - item.y * (HEIGHT / 2 - MARGIN);
      const point = { ...item, x, y, r: size * (4.2 - 1.8 * Math.sqrt(rank / points.length)) };
      this.#points.set(item.id, point);
      return ring(point, point.r, `colour-${tags.length > 0 ? tags.indexOf(item.tag) : 0}`);
    });
    $("#points").replaceChildren(...dots);
    const key = (kind, text) => html("li", { class: kind }, html("bdi", {}, text));
    const hasOthers = tags.length > 0 && points.some(({ tag }) => !tags.includes(tag));
    $("#legend").replaceChildren(
      ...tags.map((tag, i) => key(`colour-${i}`, tag)),
      hasOthers ? key("", "Other") : "",
    );
    this.mark({});
  }

  #cheapest(cost, limit) {
    let best = null;
    for (const point of this.#points.values()) {
      const price = cost(point);
      if (price < limit) [best, limit] = [point, price];
    }
    return best;
  }

  #under(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      this.#picture.getScreenCTM().inverse(),
    );
    return this.#cheapest((point) => Math.hypot(point.x - x, point.y - y), REACH);
  }

  // To the nearest point ahead, where a way to the side counts double.
  #step(right, down) {
    const from =
      this.#cursor ?? this.#points.get(this.#marked.opened?.id) ?? { x: WIDTH / 2, y: HEIGHT / 2 };
    const cost = ({ x, y }) => {
      const ahead = (x - from.x) * right + (y - from.y) * down;
      const aside = (x - from.x) * down - (y - from.y) * right;
      return ahead > 0 ? ahead + 2 * Math.abs(aside) : Infinity;
    };
    this.#point(this.#cheapest(cost, Infinity) ?? this.#cursor);
  }

  #point(point) {
    if (point === this.#cursor) return;
    this.#cursor = point;
    const tip = $("#tip");
    tip.textContent = point ? [nameOf(point), point.tag].filter(Boolean).join(" · ") : "";
    $("#cursor").replaceChildren(point ? ring(point, 8, "") : "");
    if (!point) return;
    tip.style.setProperty("--x", `${(100 * point.x) / WIDTH}%`);
    tip.style.setProperty("--y", `${(100 * point.y) / HEIGHT}%`);
  }
}
