// The audit log: its newest records as they come, or else those that pass the filters.

import { $, badge, html, table, utc } from "./dom.js";
import { explain } from "./session.js";

const PAGE = 25;
const HEADINGS = ["Seq", "Time (UTC)", "Principal", "Action", "Key", "Outcome", "Backend", "Detail"];

export class Log {
  #session;
  #names = new Map();
  #newest = [];
  /** The search on show, if there is one. */
  #query = null;

  constructor(session) {
    this.#session = session;
    $("#filters").onsubmit = (event) => {
      event.preventDefault();
      this.#filter();
    };
    $("#filters").onreset = () => this.#showNewest();
  }

  /** Of keys or tokens, to be shown in place of their ids. */
  learnNames(rows) {
    for (const { id, name } of rows) if (name) this.#names.set(id, name);
  }

  add(records) {
    this.#newest = [...records.toReversed(), ...this.#newest].slice(0, PAGE);
    if (this.#query === null) this.#showNewest();
  }

  filterLink(field, id, label = this.#names.get(id) ?? id) {
    const click = () => {
      $("#filters").elements[field].value = id;
      $("#audit").scrollIntoView();
      this.#filter();
    };
    return html("button", { class: "link clipped", title: `Records of ${id}`, click }, label);
  }

  #showNewest() {
    this.#query = null;
    this.#show(this.#newest, "Live, newest first", "", null);
  }

  #filter() {
    const given = [...new FormData($("#filters"))].filter(([, value]) => value.trim());
    if (given.length) this.#search(Object.fromEntries(given));
    else this.#showNewest();
  }

  async #search(query) {
    this.#query = query;
    let page = { records: [], next: null };
    let note = "";
    try {
      page = await this.#session.get("/v1/audit", { ...query, limit: PAGE });
      if (!page.records.length) note = page.next === null ? "No record matches." : "None so far.";
    } catch (error) {
      note = explain(error);
    }
    if (query === this.#query) this.#show(page.records, "Oldest first", note, page.next);
  }

  #show(records, order, note, next) {
    $("#audit .rows").replaceChildren(table(HEADINGS, records.map((each) => this.#row(each))));
    $("#audit-order").textContent = order;
    $("#audit .note").textContent = note;
    $("#audit-more").hidden = next === null;
    $("#audit-more").onclick = () => this.#search({ ...this.#query, after: next });
  }

  #row({ seq, time, principal, action, key_id, outcome, backend, input, detail }) {
    const rest = [detail, input && `input=${input}`].filter(Boolean).join(" ");
    // Anyone who can make a token can give it another's name, so the id's end is shown too.
    const name = this.#names.get(principal);
    const who = name ? [html("code", { class: "quiet" }, principal.slice(-6)), " ", name] : principal;
    return [
      `${seq}`,
      utc(time),
      this.filterLink("principal", principal, who),
      action,
      key_id && this.filterLink("key", key_id),
      badge(outcome, outcome === "ok" ? "good" : "bad"),
      backend,
      html("code", { class: "clipped quiet", title: rest }, rest),
    ];
  }
}
