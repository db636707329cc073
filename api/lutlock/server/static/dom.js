// Builds the pages. A string only ever becomes a text node or an attribute's value.

export const $ = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const badge = (text, tone = "") =>
  html("span", { class: `badge ${tone}` }, text.replaceAll("_", " "));

export function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const body = html("tbody", {}, rows.map((cells) => row("td", cells)));
  return html("table", {}, html("thead", {}, row("th", headings)), body);
}

export const utc = (time) => html("time", { title: time }, time.slice(0, 19).replace("T", " "));
