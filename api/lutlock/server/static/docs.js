// Shows the OpenAPI document, with a form for each route.

import { $, badge, html, table } from "./dom.js";

const api = await (await fetch("/openapi.json")).json();

const resolve = (schema) =>
  schema.$ref ? { ...api.components.schemas[schema.$ref.split("/").at(-1)], ...schema } : schema;
const options = (schema) => (schema.anyOf ?? schema.oneOf)?.map(resolve);

/** Backquotes mark code. */
const prose = (text = "") =>
  text.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part));

function typeOf(reference) {
  const schema = resolve(reference);
  if (options(schema)) return options(schema).map(typeOf).join(" | ");
  if (schema.enum || "const" in schema) return (schema.enum ?? [schema.const]).join(" | ");
  if (schema.type === "array") return `[${typeOf(schema.items ?? {})}]`;
  return schema.properties ? schema.title : (schema.type ?? "any");
}

/** The objects that a schema is or holds, by their titles. */
function objectsIn(reference, found = new Map()) {
  const schema = resolve(reference);
  if (schema.properties && found.has(schema.title)) return found;
  if (schema.properties) found.set(schema.title, schema);
  const inner = [...(options(schema) ?? []), ...Object.values(schema.properties ?? {}), schema.items];
  for (const each of inner.filter(Boolean)) objectsIn(each, found);
  return found;
}

function fieldRow(name, schema, required) {
  const fallback = schema.default == null ? null : html("code", {}, JSON.stringify(schema.default));
  const type = html("code", { class: "quiet" }, typeOf(schema));
  return [html("code", {}, name), type, required ? "required" : fallback, prose(schema.description)];
}

function fieldTable(rows) {
  const used = (_, column) => rows.some((row) => row[column] && `${row[column]}`);
  const headings = ["Field", "Type", "Default", "Meaning"];
  return table(headings.filter(used), rows.map((row) => row.filter(used)));
}

function shapes(heading, schema, isInput) {
  return [...objectsIn(schema).values()].flatMap(({ title, description, properties, required }, n) => [
    n ? html("h4", {}, title) : html("h3", {}, heading),
    description ? html("p", { class: "quiet" }, prose(description)) : null,
    fieldTable(
      Object.entries(properties).map(([name, field]) =>
        fieldRow(name, field, isInput && required?.includes(name)),
      ),
    ),
  ]);
}

const media = (body) => Object.values(body?.content ?? {})[0];

/** Of a parameter or a body, from any of the places where OpenAPI may keep one. */
const exampleOf = ({ example, examples = {}, schema }) =>
  example ?? Object.values(examples)[0]?.value ?? resolve(schema).examples?.[0];

function reply(status, response) {
  const content = media(response);
  const example = content && exampleOf(content);
  return html(
    "details",
    { open: status.startsWith("2") ? "" : null },
    html("summary", {}, html("b", {}, status), " ", prose(response.description)),
    content ? shapes("Reply", content.schema, false) : null,
    example ? html("pre", {}, JSON.stringify(example, null, 2)) : null,
  );
}

async function send(method, path, parameters, form) {
  const query = new URLSearchParams();
  for (const { name, in: place } of parameters) {
    const { value } = form.elements.namedItem(name);
    if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    else if (value) query.set(name, value);
  }
  const response = await fetch(`${path}?${query}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent($("#token").value.trim())}` },
    body: form.querySelector("textarea")?.value,
  });
  const text = JSON.stringify(await response.json(), null, 2);
  return [badge(`${response.status}`, response.ok ? "good" : "bad"), html("pre", {}, text)];
}

function trial(method, path, parameters, body) {
  const output = html("output");
  const submit = async (event) => {
    event.preventDefault();
    output.replaceChildren();
    const failed = () => [html("p", { class: "notice" }, "The server does not answer.")];
    output.replaceChildren(...(await send(method, path, parameters, event.target).catch(failed)));
  };
  // An example is only a hint in a path: it may be the name of a real key.
  const inputs = parameters.map((parameter) => {
    const { name, required } = parameter;
    const input = { name, required: required ? "" : null, placeholder: exampleOf(parameter) };
    return html("label", {}, name, html("input", input));
  });
  const text = body && JSON.stringify(exampleOf(body) ?? {}, null, 2);
  const editor = body && html("textarea", { rows: text.split("\n").length + 1, spellcheck: false }, text);
  return html(
    "form",
    { class: "trial", submit },
    html("h3", {}, "Try it"),
    html("div", { class: "fields" }, inputs),
    body ? html("label", {}, "Body", editor) : null,
    html("button", { class: "primary" }, "Send"),
    output,
  );
}

function route({ method, path, operationId, description, parameters = [], requestBody, responses }) {
  const body = media(requestBody);
  const rows = parameters.map(({ name, schema, required }) => fieldRow(name, schema, required));
  const reference = html(
    "div",
    {},
    rows.length ? [html("h3", {}, "Parameters"), fieldTable(rows)] : null,
    body ? shapes("Body", body.schema, true) : null,
    Object.entries(responses).map(([status, response]) => reply(status, response)),
  );
  return html(
    "details",
    { class: "route", id: operationId },
    html(
      "summary",
      {},
      badge(method, { GET: "good", DELETE: "bad" }[method] ?? "warning"),
      html("code", {}, path),
      html("span", { class: "quiet" }, prose(description)),
    ),
    html("div", { class: "columns" }, reference, trial(method, path, parameters, body)),
  );
}

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, rest]) => ({ method: method.toUpperCase(), path, ...rest })),
);
for (const [tag, members] of Map.groupBy(operations, ({ tags }) => tags?.[0] ?? "other")) {
  $("#routes").append(html("section", { class: "card" }, html("h2", {}, tag), members.map(route)));
}
