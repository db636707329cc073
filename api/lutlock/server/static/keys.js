// The table of keys, a page at a time.

import { $, badge, html, table, utc } from "./dom.js";
import { explain } from "./session.js";

const PAGE = 15;
const TONES = { active: "good", disabled: "warning", pending_deletion: "bad" };

export class Keys {
  #session;
  #log;
  /** Where each page so far begins. */
  #cursors = [""];

  constructor(session, log) {
    this.#session = session;
    this.#log = log;
  }

  async show(cursors = this.#cursors) {
    this.#cursors = cursors;
    let page = { keys: [], next: null };
    let note = "";
    try {
      page = await this.#session.get("/v1/keys", { after: cursors.at(-1), limit: PAGE });
      if (!page.keys.length) note = "There are no keys that this token can see.";
    } catch (error) {
      note = explain(error);
    }
    if (cursors !== this.#cursors) return; // Another page was asked for meanwhile.
    this.#log.learnNames(page.keys);
    const headings = ["Name", "Id", "Curve", "Usage", "Protection", "State", "Created (UTC)", "Notes"];
    $("#keys .rows").replaceChildren(table(headings, page.keys.map((key) => this.#row(key))));
    $("#keys .note").textContent = note;
    $("#keys-back").disabled = cursors.length === 1;
    $("#keys-back").onclick = () => this.show(cursors.slice(0, -1));
    $("#keys-next").disabled = page.next === null;
    $("#keys-next").onclick = () => this.show([...cursors, page.next]);
  }

  #row(key) {
    const tags = Object.entries(key.tags).map(([name, value]) => `${name}=${value}`);
    const notes = [key.description, ...tags].filter(Boolean).join(" · ");
    return [
      html("b", { class: "clipped", title: key.name }, key.name),
      this.#log.filterLink("key", key.id, html("code", {}, `…${key.id.slice(-12)}`)),
      key.curve,
      key.usage.join(", "),
      key.protection,
      html("span", { title: key.delete_at }, badge(key.state, TONES[key.state])),
      utc(key.created_at),
      html("span", { class: "clipped quiet", title: notes }, notes),
    ];
  }
}
