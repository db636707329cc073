// Uses the status page and the API's docs in Chromium, and tells what it saw.

const fs = require("node:fs");
const { chromium } = require("playwright-core");

async function main({ executablePath, url, admin, auditor, user, material, screenshots }) {
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  try {
    const page = await browser.newPage({ baseURL: url, viewport: { width: 1360, height: 900 } });
    const seen = { faults: [], requests: [] };
    page.on("pageerror", (error) => seen.faults.push(error.message));
    page.on("console", (message) => {
      // Chromium also logs each refusal by the API.
      const refusal = message.text().includes("responded with a status");
      if (message.type() === "error" && !refusal) seen.faults.push(message.text());
    });
    page.on("request", (request) => seen.requests.push([request.method(), request.url()]));
    const asAdmin = (method, path, data) =>
      page.request.fetch(path, { method, data, headers: { Authorization: `Bearer ${admin}` } });
    const shoot = (name) => page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true });

    await watchStatus(page, seen, { asAdmin, auditor, user, shoot });
    seen.statusMethods = [...new Set(seen.requests.map(([method]) => method))];
    await tryDocs(page, seen, { admin, material, shoot });
    return seen;
  } finally {
    await browser.close();
  }
}

async function watchStatus(page, seen, { asAdmin, auditor, user, shoot }) {
  const shows = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  const column = (part, n) => page.locator(`${part} td:nth-child(${n})`).allTextContents();
  const signIn = async (token) => {
    await page.fill("#sign-in input", token);
    await page.click("#sign-in button");
  };

  await page.goto("/ui");
  await signIn("wrong");
  await shows("#notice", "unknown");
  await signIn(` ${auditor.token} `);
  await shows("#audit td", "sign");
  seen.health = await page.textContent("#health");
  seen.notes = await column("#keys", 8);
  seen.principals = await column("#audit", 3);
  seen.injected = await page.locator("main img").count();
  seen.stored = await page.evaluate(() => localStorage.length + sessionStorage.length + document.cookie);

  const software = async () => Number((await page.textContent("#legend .software b")).replace(",", ""));
  seen.counts = [await software()];
  const batch = (size) => ({ operations: Array(size).fill({ op: "sign", key: "alice", digest: "00".repeat(32) }) });
  await asAdmin("POST", "/v1/batch", batch(7));
  await page.locator("#legend .software b", { hasNotText: RegExp(`^${seen.counts[0]}$`) }).waitFor();
  seen.counts.push(await software());
  seen.bars = await page.locator("#chart rect.software").count();
  await shoot("status");

  await page.click("#keys-next");
  await page.locator("#keys-back:enabled").waitFor();
  seen.secondPage = await column("#keys", 1);
  await page.selectOption("[name=action]", "create_key");
  await page.fill("[name=key]", "alice");
  await page.click("#filters .primary");
  await shows("#audit-order", "Oldest first");
  seen.filtered = await column("#audit", 4);
  await page.fill("[name=since]", "yesterday");
  await page.click("#filters .primary");
  await shows("#audit .note", "since must be a date");

  await asAdmin("DELETE", `/v1/tokens/${auditor.id}`);
  await page.locator("#sign-in").waitFor();
  seen.rowsAfterRevocation = await page.locator("td").count();

  await signIn(user.token);
  await shows("#audit .note", "does not allow read_audit");
  await page.waitForResponse("**/v1/status*");
  await asAdmin("POST", "/v1/seal");
  await page.locator("#health .badge", { hasText: /^sealed$/ }).waitFor();
}

async function tryDocs(page, seen, { admin, material, shoot }) {
  const send = async (route, fields) => {
    await page.click(`#${route} > summary`);
    for (const [field, value] of Object.entries(fields)) await page.fill(`#${route} ${field}`, value);
    await page.click(`#${route} form button`);
    return JSON.parse(await page.textContent(`#${route} output pre`));
  };

  await page.goto("/docs");
  seen.unsealed = await send("unseal", { textarea: JSON.stringify({ material }) });
  await page.fill("#token", admin);
  seen.publicKey = await send("get_public_key", { "[name=key]": "alice", "[name=format]": "sec1" });
  await page.click("#sign > summary");
  seen.signFields = await page.locator("#sign td:first-child").allTextContents();
  seen.routes = await page.locator(".route").evaluateAll((routes) => routes.map(({ id }) => id));
  await shoot("docs");
}

main(JSON.parse(fs.readFileSync(0))).then((seen) => console.log(JSON.stringify(seen)));
