// The static site: offline play, and replays that are verified in the browser.

import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, test } from "node:test";

import { ROOT, fixtureFor, header, launch, pageState, until } from "./harness.js";
import { serveFolder } from "./web_harness.js";

const GOLDEN = join(ROOT, "replays/golden");

/** Writes the site, serves it from a subfolder, and gives a function that opens it with a fragment. */
async function site(t, browser) {
  const fixture = fixtureFor(t);
  fixture.run("site", "game");
  cpSync(GOLDEN, join(fixture.folder, "golden"), { recursive: true });
  cpSync(join(ROOT, "replays/archive/skirmish/1"), join(fixture.folder, "old"), { recursive: true });
  const address = await serveFolder(t, fixture.folder);
  const context = await browser.newContext();
  fixture.contexts.push(context);
  return async (fragment) => {
    const page = await context.newPage();
    page.on("pageerror", (error) => fixture.errors.push(error.stack));
    await page.goto(`${address}/game/${fragment}`);
    return page;
  };
}

for (const name of ["chromium", "firefox"]) {
  const browser = await launch(name);
  after(() => browser.close());

  test(`${name} gives every hash of the golden replays, and shows the linked tick`, async (t) => {
    const open = await site(t, browser);
    const verified = readFileSync(join(GOLDEN, "verified.txt"), "utf8");
    for (const file of readdirSync(GOLDEN).filter((name) => name.endsWith(".phx"))) {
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

  test(`${name} says who has signed a file that it is given, and that a changed one is not verified`, async (t) => {
    const fixture = fixtureFor(t);
    const host = fixture.host("--bots", "2", "--max-ticks", "200", "--speed", "50");
    const signer = new URL(await host.url()).hash.slice(1);
    const buffer = readFileSync(resolve(fixture.folder, (await host.event("match_ended")).replay));
    const page = await (await site(t, browser))("");
    const drop = (bytes) =>
      page.evaluate(
        (bytes) => {
          const event = Object.assign(new Event("drop"), {
            dataTransfer: { files: [new Blob([Uint8Array.from(bytes)])] },
          });
          dispatchEvent(event);
        },
        [...bytes],
      );
    await page.locator("#start").waitFor();
    await drop(buffer);
    await page.locator("#verification", { hasText: `Consistent, signed by ${signer.slice(0, 8)}` }).waitFor();
    buffer[buffer.length - 40] ^= 1;
    await drop(buffer);
    await page.locator("#verification", { hasText: "Not verified" }).waitFor();
    await drop(Buffer.from("a letter, and no replay"));
    await page.locator("#banner", { hasText: /not a .*replay/i }).waitFor();
    await drop(readFileSync(join(GOLDEN, "drill.phx")));
    await page.locator("#verification", { hasText: "Consistent, unsigned" }).waitFor();
  });

  test(`${name} keeps the saves of two tabs apart`, async (t) => {
    const open = await site(t, browser);
    const tabs = [await open(""), await open("")];
    for (const page of tabs) {
      await page.bringToFront();
      await page.locator("#start").click();
      await until("a second of play", async () => (await header(page))?.tick > 20);
      await page.locator("#show-menu").click();
      await page.locator("#save").click();
      await until("the save", async () => (await pageState(page, "menu")).stored.some(({ is_save }) => is_save));
    }
    const page = await open("");
    const { stored } = await until("the start screen", () => pageState(page, "menu"));
    assert.equal(stored.filter(({ is_save }) => is_save).length, 2);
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
