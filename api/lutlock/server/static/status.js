// The status page: signs in, and then keeps each part up to date.

import { Chart } from "./chart.js";
import { $, html } from "./dom.js";
import { showHealth, showSeal } from "./health.js";
import { Keys } from "./keys.js";
import { Log } from "./log.js";
import { explain, Session } from "./session.js";

const PAUSE_MS = 2000;
const MOST_RECORDS = 1000; // At one look, however busy the server is.

class Board {
  #session;
  #chart = new Chart();
  #log;
  #keys;
  #seen = null;

  constructor(session) {
    this.#session = session;
    this.#log = new Log(session);
    this.#keys = new Keys(session, this.#log);
  }

  /** Until the token is refused. Returns why. */
  async watch() {
    for (;;) {
      let notice = "";
      try {
        await this.#look();
      } catch (error) {
        if (error.code === "unauthenticated") return "That token is unknown, expired or revoked.";
        if (error.code === "forbidden") return error.message;
        notice = explain(error);
        if (error.code === "sealed") await this.#showSeal();
      }
      $("#notice").textContent = notice;
      $("#board").classList.toggle("stale", notice !== "");
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
  }

  async #look() {
    const status = await this.#session.get("/v1/status");
    showBoard(true);
    showHealth(status);
    const { seq, time } = status.audit.head;
    if (this.#seen === null) await Promise.all([this.#keys.show(), this.#learnTokens()]);
    try {
      await this.#follow(seq, Math.max(this.#session.time, Date.parse(time)));
    } catch (error) {
      if (error.code !== "forbidden") throw error;
      $("#operations").hidden = $("#filters").hidden = true;
      $("#audit .note").textContent = error.message;
      if (this.#seen !== null && seq > this.#seen) await this.#keys.show();
    }
    this.#seen = seq;
  }

  async #follow(seq, now) {
    const total = seq - (this.#seen ?? 0);
    const limit = Math.min(total, MOST_RECORDS);
    const query = { after: seq - limit, limit };
    const records = limit > 0 ? (await this.#session.get("/v1/audit", query)).records : [];
    this.#chart.add(records, total, now);
    if (this.#seen !== null && (total > limit || records.some((record) => record.changed))) {
      await this.#keys.show();
    }
    if (records.length) this.#log.add(records);
  }

  async #learnTokens() {
    const page = await this.#session.get("/v1/tokens", { limit: 1000 }).catch(() => null);
    this.#log.learnNames(page?.tokens ?? []);
  }

  async #showSeal() {
    showBoard(true);
    await this.#session.get("/unseal").then(showSeal, () => {});
  }
}

function showBoard(shown) {
  $("#sign-in").hidden = shown;
  $("#board").hidden = $("#sign-out").hidden = !shown;
}

$("#sign-out").onclick = () => location.reload();
$("#sign-in").onsubmit = async (event) => {
  event.preventDefault();
  const form = event.target;
  const session = new Session(form.elements.token.value.trim());
  form.reset();
  form.querySelector("button").disabled = true;
  $("#notice").textContent = await new Board(session).watch();
  for (const part of document.querySelectorAll("#health, .rows")) part.replaceChildren();
  $("#operations").hidden = $("#filters").hidden = form.querySelector("button").disabled = false;
  showBoard(false);
};

const { paths } = await (await fetch("/openapi.json")).json();
const { schema } = paths["/v1/audit"].get.parameters.find(({ name }) => name === "action");
$("#filters").elements.action.append(...schema.anyOf[0].enum.map((name) => html("option", {}, name)));
