// Looks up a user, and pages through their history.
import { Card } from "./card.js";
import { $, html, named, sentence } from "./dom.js";
import { ask, Channel } from "./server.js";

const PAGE = 5;

export function startHistory(kind, opener, found) {
  const card = new Card("#history");
  const form = $("#user-form");
  const problem = $(".problem", form);
  const lookup = new Channel(form, (error) => (problem.textContent = sentence(error.message)));
  const page = (user, offset) =>
    ask(`v1/users/${encodeURIComponent(user)}?top=${PAGE}&offset=${offset}`);

  function row(item) {
    const day = item.time && html("time", { datetime: item.time }, item.time.split("T")[0]);
    const value = `${kind === "ratings" ? "rated" : "total"} ${+item.value.toPrecision(6)}`;
    const body = html("div", { class: "body" }, opener(item), day);
    return html("li", {}, body, html("span", { class: "value" }, value));
  }

  function draw({ user, total, items }, offset) {
    card.heading("User ", named({ id: user }));
    card.note(items.length === 0 && "Nothing is stored here.");
    card.rows(items.map(row));
    $("#history nav span").textContent =
      items.length > 0 ? `${offset + 1}–${offset + items.length} of ${total}` : "";
    for (const [selector, to] of [["#previous", offset - PAGE], ["#next", offset + PAGE]]) {
      const exists = to >= 0 && to < total;
      $(selector).ariaDisabled = !exists; // a disabled button would lose the focus
      $(selector).onclick = () => exists && card.show(page(user, to), (reply) => draw(reply, to));
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    problem.textContent = "";
    lookup.show(page($("#user").value.trim(), 0), (history) => {
      card.cancel();
      draw(history, 0);
      found(history.user);
    });
  });
}
