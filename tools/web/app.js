// Waits for a model, then shows the cards that fit the index's kind and ties them together.
import { Card } from "./card.js";
import { $, counted, html, named, sentence } from "./dom.js";
import { startFinder } from "./finder.js";
import { startHistory } from "./history.js";
import { CatalogMap } from "./map.js";
import { ask } from "./server.js";
import { drawSpectrum } from "./spectrum.js";
import { Tastes } from "./tastes.js";

const RETRY_MS = 1000;

// `subject` is the parameter of /v1/similar, and `counts` names the rows, columns and entries.
const ITEMS = { noun: "item", subject: "item", find: "Find an item", by: "Title or id" };
const KINDS = {
  ratings: { ...ITEMS, counts: ["user", "item", "rating"] },
  events: { ...ITEMS, counts: ["user", "item", "user–item pair"] },
  text: {
    noun: "document",
    subject: "doc",
    find: "Find a document",
    by: "Title or id",
    counts: ["document", "term"],
  },
  matrix: {
    noun: "row",
    subject: "row",
    find: "Find a row",
    by: "Row id",
    counts: ["row", "column", "entry"],
  },
};

async function waitForModel() {
  for (;;) {
    try {
      // Without a model this fails at once and says why, whereas /v1/info would read every row.
      await ask("v1/map?top=1");
      const info = await ask("v1/info");
      if (info.damage) throw new Error(info.damage);
      return info;
    } catch (error) {
      const [cause, text] = [$("#waiting p"), sentence(error.message)];
      $("#waiting").hidden = false;
      if (cause.textContent !== text) cause.textContent = text;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function showFrame(info, words) {
  const counts = [info.rows, info.columns, info.entries];
  const facts = words.counts.map((noun, i) => counted(counts[i], noun));
  facts.push(counted(info.model.dimensions, "dimension"));
  $("#facts").replaceChildren(...facts.map((fact) => html("li", {}, fact)));
  $("label[for=find]").textContent = words.find;
  $("#find").placeholder = words.by;
  for (const part of document.querySelectorAll("[data-kinds]")) {
    if (!part.dataset.kinds.split(" ").includes(info.kind)) part.remove();
  }
  $("#waiting").hidden = true;
  $("#explorer").hidden = false;
}

function startSearch(opener, listed) {
  const card = new Card("#results");
  $("#search-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = $("#search-text").value;
    card.heading(named({ id: text }));
    card.show(ask("v1/search", { text, snippets: true, explain: true, top: 8 }), (answer) => {
      card.answer(answer, (hit) => [opener(hit)], { because: () => "for the word" });
      listed(answer.results);
    });
  });
}

function explore(info) {
  const words = KINDS[info.kind];
  showFrame(info, words);
  const neighbours = new Card("#neighbours");
  const map = new CatalogMap(open);
  const listed = (hits) => map.mark({ listed: hits });
  const tastes = words.noun === "item" ? new Tastes(opener, listed) : null;
  let opened = null;

  function open(item) {
    opened = item;
    neighbours.heading(named(item));
    $("#neighbours header div").replaceChildren(tastes?.buttons(item) ?? "");
    map.mark({ opened, neighbours: [] });
    neighbours.show(ask("v1/similar", { [words.subject]: item.id, top: 12 }), (answer) => {
      neighbours.answer(answer, (hit) => [opener(hit), tastes?.buttons(hit)]);
      map.mark({ neighbours: answer.results });
    });
  }

  function visit(item) {
    open(item);
    $("#neighbours h2").focus();
  }

  function opener(item) {
    return html("button", { class: "name", click: () => visit(item) }, named(item));
  }

  startFinder(visit);
  drawSpectrum(info.model.singular_values);
  map.load(words.noun, (points) => !opened && points.length > 0 && open(points[0]));
  if (info.kind === "text") startSearch(opener, listed);
  if (tastes) startHistory(info.kind, opener, (user) => tastes.startFrom(user));
  tastes?.refresh();
}

explore(await waitForModel());
