// A visitor's likes and dislikes, and the recommendations for them. None of it is stored.
import { Card } from "./card.js";
import { $, html, named, nameOf, replaceRows, svg } from "./dom.js";
import { ask } from "./server.js";

const VERBS = { like: "Like", dislike: "Dislike" };
const thumb = () => svg("svg", { "aria-hidden": true }, svg("use", { href: "#thumb" }));

export class Tastes {
  #card = new Card("#recommendations");
  #votes = new Map(); // from an id to {item, vote}
  #user = null;

  // `opener(item)` makes the button that opens an item, and `listed(hits)` hears of each new list.
  constructor(opener, listed) {
    this.opener = opener;
    this.listed = listed;
  }

  startFrom(user) {
    this.#user = user;
    $("#history").hidden = user === null;
    this.refresh();
  }

  buttons(item) {
    const button = (vote) =>
      html(
        "button",
        {
          class: vote,
          title: VERBS[vote],
          "data-id": item.id,
          "aria-label": `${VERBS[vote]} ${nameOf(item)}`,
          "aria-pressed": this.#voteOn(item.id) === vote,
          click: () => this.#toggle(item, vote),
        },
        thumb(),
      );
    return html("div", { class: "votes" }, button("like"), button("dislike"));
  }

  refresh() {
    const query = { user: this.#user, like: [], dislike: [], explain: true, top: 8 };
    for (const [id, { vote }] of this.#votes) query[vote].push(id);
    this.#drawChips();
    const isBlank = this.#user === null && this.#votes.size === 0;
    const hint = isBlank && "Like or dislike a few items, and watch this list change.";
    const because = ({ id }) =>
      ({ like: "you liked", dislike: "you disliked" })[this.#voteOn(id)] ?? "from";
    this.#card.heading(...(this.#user === null ? ["You"] : ["User ", named({ id: this.#user })]));
    this.#card.show(ask("v1/recommend", query), (answer) => {
      this.#card.answer(answer, (hit) => [this.opener(hit), this.buttons(hit)], { because, hint });
      this.listed(answer.results);
    });
  }

  #voteOn(id) {
    return this.#votes.get(id)?.vote;
  }

  #toggle(item, vote) {
    if (this.#voteOn(item.id) === vote) this.#votes.delete(item.id);
    else this.#votes.set(item.id, { item, vote });
    for (const button of document.querySelectorAll(".votes button")) {
      button.ariaPressed = this.#voteOn(button.dataset.id) === button.className;
    }
    this.refresh();
  }

  #drawChips() {
    const chip = (kind, label, click, ...parts) => {
      const attributes = { class: `chip ${kind}`, "aria-label": label, title: label, click };
      return html("li", {}, html("button", attributes, ...parts));
    };
    const chips = [...this.#votes.values()].map(({ item, vote }) => {
      const remove = () => this.#toggle(item, vote);
      return chip(vote, `Remove the ${vote} of ${nameOf(item)}`, remove, thumb(), named(item));
    });
    if (this.#user !== null) {
      const name = named({ id: `User ${this.#user}` });
      chips.unshift(chip("user", `Remove user ${this.#user}`, () => this.startFrom(null), name));
    }
    replaceRows($("#tastes"), chips);
  }
}
