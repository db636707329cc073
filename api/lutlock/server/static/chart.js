// Operations a second by backend, counted from the audit log.

import { $, html, svg } from "./dom.js";

const BACKENDS = ["fpga", "simulator", "software"];
const BAR_MS = 5000;
const BARS = 60;
const BOX = { left: 48, top: 10, bottom: 22, height: 180 };

export class Chart {
  #bars = new Map();
  #lastTime = null;
  #knownFrom = 0;
  #estimatedUntil = 0;

  /** `records` are the newest of the `total` written since the last call, or ever. */
  add(records, total, now) {
    const partial = records.length > 0 && total > records.length;
    const sampled = partial && this.#lastTime !== null;
    if (sampled) this.#estimatedUntil = now;
    else if (partial) this.#knownFrom = Date.parse(records[0].time);
    records.forEach(({ time, backend, outcome }, place) => {
      if (!backend || outcome !== "ok") return;
      // A sample stands for all the time since the last look.
      const spread = this.#lastTime + ((now - this.#lastTime) * place) / records.length;
      const bar = Math.floor((sampled ? spread : Date.parse(time)) / BAR_MS);
      const counts = this.#bars.get(bar) ?? {};
      counts[backend] = (counts[backend] ?? 0) + (sampled ? total / records.length : 1);
      this.#bars.set(bar, counts);
    });
    this.#lastTime = now;
    const first = Math.floor(now / BAR_MS) - BARS + 1;
    for (const bar of this.#bars.keys()) if (bar < first) this.#bars.delete(bar);
    this.#draw(first);
    $("#operations .note").textContent =
      this.#estimatedUntil > first * BAR_MS
        ? "Under heavy load, the counts are estimated from a sample of the log."
        : "";
  }

  #draw(first) {
    const bars = Array.from({ length: BARS }, (_, n) => this.#bars.get(first + n) ?? {});
    const rate = (count) => (count * 1000) / BAR_MS;
    const top = roundUp(rate(Math.max(...bars.map((counts) => sum(Object.values(counts))))));
    const width = $("#chart").clientWidth;
    const step = (width - BOX.left) / BARS;
    const floor = BOX.height - BOX.bottom;
    const x = (n) => BOX.left + n * step;
    const y = (value) => floor - (value / top) * (floor - BOX.top);

    const grid = [0, top / 2, top].flatMap((value) => [
      svg("line", { x1: BOX.left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: BOX.left - 8, y: y(value) + 4, "text-anchor": "end" }, `${value}`),
    ]);
    const minutes = [5, 4, 3, 2, 1, 0].map((ago) => {
      const anchor = { 5: "start", 0: "end" }[ago] ?? "middle";
      const place = { x: x(BARS * (1 - ago / 5)), y: BOX.height - 4, "text-anchor": anchor };
      return svg("text", place, ago ? `−${ago} min` : "now");
    });
    const stacks = bars.flatMap((counts, n) => {
      let below = 0;
      return BACKENDS.filter((name) => counts[name]).map((name) => {
        const base = y(rate(below));
        const height = base - y(rate((below += counts[name])));
        const box = { class: name, x: x(n), y: base - height, width: step * 0.8, height };
        return svg("rect", box, svg("title", {}, `${name}: ${Math.round(counts[name])}`));
      });
    });
    const unread = Math.max(0, this.#knownFrom / BAR_MS - first) * step;
    const shade = { class: "unread", x: BOX.left, y: BOX.top, width: unread, height: floor - BOX.top };
    const before = svg("rect", shade, svg("title", {}, "Not read: before this page was opened"));
    $("#chart").replaceChildren(before, ...grid, ...minutes, ...stacks);

    $("#legend").replaceChildren(
      ...BACKENDS.map((name) => {
        const total = Math.round(sum(bars.map((counts) => counts[name] ?? 0)));
        return html("li", { class: name }, `${name} `, html("b", {}, total.toLocaleString("en")));
      }),
    );
  }
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 4, 6, 10].map((digit) => digit * power).find((top) => top >= value);
}
