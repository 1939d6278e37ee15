// The static site: offline play, and replays that are verified in the browser.

import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readFileSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test } from "node:test";

import { ROOT, fixtureFor, header, launch, pageState, until } from "./harness.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };
const GOLDEN = join(ROOT, "replays/golden");

/** Writes the site, serves it from a subfolder, and gives a function that opens it with a fragment. */
async function site(t, browser) {
  const fixture = fixtureFor(t);
  fixture.run("site", "game");
  cpSync(GOLDEN, join(fixture.folder, "golden"), { recursive: true });
  cpSync(join(ROOT, "replays/archive/skirmish/1"), join(fixture.folder, "old"), { recursive: true });
  const server = createServer(async ({ url }, response) => {
    const bytes = await readFile(join(fixture.folder, url.replace(/\/$/, "/index.html"))).catch(() => null);
    response
      .writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(url) || ".html"] ?? "text/plain" })
      .end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const context = await browser.newContext();
  fixture.contexts.push(context);
  return async (fragment) => {
    const page = await context.newPage();
    page.on("pageerror", (error) => fixture.errors.push(error.stack));
    await page.goto(`http://127.0.0.1:${server.address().port}/game/${fragment}`);
    return page;
  };
}

for (const name of ["chromium", "firefox"]) {
  const browser = await launch(name);
  after(() => browser.close());

  test(`${name} gives every hash of skirmish's golden replays, and shows the linked tick`, async (t) => {
    const open = await site(t, browser);
    const verified = readFileSync(join(GOLDEN, "verified.txt"), "utf8");
    for (const file of ["drill.phx", "duel.phx", "siege.phx", "teams.phx"]) {
      const [, ticks, hash] = verified.match(new RegExp(`${file}: .* over (\\d+) ticks, hash (\\w+)`));
      const page = await open(`#replay=../golden/${file}&tick=${ticks}`);
      await until(`${file} to be verified`, async () => (await pageState(page, "status"))?.is_verified);
      await until("the linked tick", async () => (await header(page))?.tick === Number(ticks));
      assert.equal((await header(page)).hash, hash);
      await page.close();
    }
  });

  test(`${name} plays a replay of version 1 in its archived module`, async (t) => {
    const file = readdirSync(join(ROOT, "replays/archive/skirmish/1")).find((name) => name.startsWith("duel"));
    const page = await (await site(t, browser))(`#replay=../old/${file}&tick=20`);
    await until("the linked tick", async () => (await header(page))?.tick === 20);
    assert.equal((await pageState(page, "status")).problem, null);
  });

  test(`${name} plays against a bot, and goes on with that match after a reload`, async (t) => {
    const page = await (await site(t, browser))("");
    await page.locator("#start").click();
    await until("three seconds of play", async () => (await header(page))?.tick > 60);
    await page.reload();
    await page.locator("#continue-newest").click();
    await page.locator("#lobby").waitFor({ state: "hidden" });
    assert.ok((await until("a frame", () => header(page))).tick > 20);
  });
}
