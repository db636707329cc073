// The tiles for the seal, the log and each device.

import { $, badge, html } from "./dom.js";

const tile = (title, state, tone, ...lines) =>
  html(
    "section",
    { class: "card" },
    html("div", { class: "heading" }, html("h2", {}, title), badge(state, tone)),
    lines.filter(Boolean).map((line) => html("p", { class: "quiet" }, line)),
  );

function sealTile({ state, threshold, shares, entered }) {
  const sealed = state === "sealed";
  return tile(
    "Seal",
    state,
    sealed ? "bad" : "good",
    threshold ? `Opened by ${threshold} of ${shares} shares` : "Opened by a key file",
    sealed && threshold && `${entered} entered so far`,
  );
}

const auditTile = ({ writable, head }) =>
  tile(
    "Audit log",
    writable ? "writable" : "failing",
    writable ? "good" : "bad",
    `Record ${head.seq.toLocaleString("en")} is the newest`,
    html("code", { title: head.hash }, `${head.hash.slice(0, 24)}…`),
  );

const deviceTile = ({ url, state, reason, backend, profile, curves, identity, queued }) =>
  tile(
    { fpga: "FPGA", simulator: "Simulated device" }[backend] ?? "Device",
    state,
    state === "in_service" ? "good" : "bad",
    html("code", {}, url),
    profile && `${profile} profile: ${curves.join(", ")}. ${queued} queued`,
    identity && html("code", { class: "clipped", title: identity }, identity),
    reason,
  );

export function showHealth({ seal, audit, devices }) {
  const tiles = devices.map(deviceTile);
  if (!tiles.length) tiles.push(tile("Device", "none", "", "Everything runs in software"));
  $("#health").replaceChildren(sealTile(seal), auditTile(audit), ...tiles);
}

/** All that is known of a sealed server. */
export const showSeal = (seal) => $("#health").replaceChildren(sealTile(seal));
