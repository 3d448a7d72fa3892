// A card that shows the server's answers, and the rows of a ranked list.
import { $, html, named, replaceRows, rounded, sentence } from "./dom.js";
import { Channel } from "./server.js";

const FALLBACKS = {
  popularity: ["By popularity", "There is no usable history to go by yet."],
  content: ["By title and tags", "The model knows of no user for this item."],
};

export class Card extends Channel {
  constructor(selector) {
    super($(selector), (error) => {
      this.note(html("span", { class: "problem" }, sentence(error.message)));
      if ($(".rows", this.element)) this.rows([]);
    });
  }

  heading(...parts) {
    $("h2", this.element).replaceChildren(...parts);
  }

  note(...parts) {
    $(".note", this.element).replaceChildren(...parts.filter(Boolean));
  }

  rows(rows) {
    replaceRows($(".rows", this.element), rows);
  }

  // `controls(hit)` gives the button that opens a hit, and any others.
  answer({ basis, results, reason, ignored }, controls, { because, hint } = {}) {
    const [label, cause] = FALLBACKS[basis] ?? [];
    const notes = [
      cause,
      hint,
      results.length === 0 && sentence(reason ?? "nothing was found"),
      ignored?.length && `Left out, as the model cannot use them: ${ignored.join(", ")}.`,
    ];
    this.note(label && html("b", { class: "badge" }, label), notes.filter(Boolean).join(" "));
    const best = Math.max(...results.map((hit) => hit.score));
    this.rows(results.map((hit) => hitRow(hit, best, controls(hit), because)));
  }
}

// The largest part of the score that speaks for the hit, and the next if it comes near.
function reasons(hit, because) {
  const shares = (hit.explanation ?? []).filter((share) => !share.rest && share.share > 0);
  if (shares.length === 0) return null;
  const parts = shares
    .sort((left, right) => right.share - left.share)
    .filter((share, i, sorted) => i < 2 && share.share >= sorted[0].share / 3)
    .map((share) =>
      html(
        "li",
        {},
        html("span", {}, `${because(share)} `, named(share)),
        html("span", { class: "share" }, ` +${rounded(share.share)}`),
      ),
    );
  return html("ul", { class: "reasons", "aria-label": "Reasons" }, ...parts);
}

function hitRow(hit, best, [opener, votes], because) {
  const score = html("span", { class: "score" }, html("span", { class: "spoken" }, "score "));
  score.append(Number.isInteger(hit.score) ? hit.score.toLocaleString("en") : rounded(hit.score));
  score.style.setProperty("--part", best > 0 ? Math.max(0, hit.score / best) : 0);
  const snippet = hit.snippet && html("p", { class: "snippet", dir: "auto" }, hit.snippet);
  const body = html("div", { class: "body" }, opener);
  return html("li", {}, body, score, votes, snippet, reasons(hit, because));
}
