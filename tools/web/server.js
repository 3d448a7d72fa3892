// Calls the server, and asks for its key when it wants one.
import { $ } from "./dom.js";

const KEY_NAME = "rankfold-key";
let pendingKey = null; // shared by all requests that wait for the key

function askForKey(wasWrong) {
  pendingKey ??= new Promise((resolve) => {
    const form = $("#unlock");
    const input = $("#key");
    sessionStorage.removeItem(KEY_NAME);
    $(".problem", form).textContent = wasWrong ? "The server did not accept that key." : "";
    form.hidden = false;
    input.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY_NAME, input.value.trim());
      input.value = "";
      form.hidden = true;
      pendingKey = null;
      resolve();
    };
  });
  return pendingKey;
}

// A header holds bytes, one to a character.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// GETs `path`, or POSTs `query` to it. Throws an Error with the server's message.
export async function ask(path, query) {
  const key = sessionStorage.getItem(KEY_NAME);
  const response = await fetch(path, {
    method: query ? "POST" : "GET",
    body: JSON.stringify(query),
    headers: {
      ...(query && { "Content-Type": "application/json" }),
      ...(key && { Authorization: `Bearer ${asBytes(key)}` }),
    },
  }).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (response.status === 401) {
    if (key === sessionStorage.getItem(KEY_NAME)) await askForKey(key !== null);
    return ask(path, query);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Error(reply?.error?.message ?? `the server answered with status ${response.status}`);
}

// Requests whose answers go to one element. Only the latest one's outcome is shown.
export class Channel {
  #latest = 0;

  constructor(element, fail) {
    this.element = element;
    this.fail = fail;
  }

  cancel() {
    this.#latest++;
    this.element.ariaBusy = "false";
  }

  async show(request, draw) {
    const turn = ++this.#latest;
    this.element.ariaBusy = "true";
    const finish = await request.then(
      (reply) => () => draw(reply),
      (error) => () => this.fail(error),
    );
    if (turn !== this.#latest) return;
    this.element.ariaBusy = "false";
    finish();
  }
}
