// What the page makes of a whole replay: its result, its battles, its problems, and the layout for 16 players.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { blake3 } from "@noble/hashes/blake3.js";

import { ROOT, call, hasColour, header, launch, pageState, fixtureFor, surrender, until } from "./harness.js";

const DUEL = join(ROOT, "replays/golden/duel.phx");
const LAPTOP = { viewport: { width: 1366, height: 650 } };
const LONG_NAME = "TeamLiquid.TheLittleOne.Captain";
const browser = await launch();
after(() => browser.close());

const analysed = (page) => until("the analysis", async () => (await pageState(page, "status")).is_verified);

async function seek(page, tick) {
  await page.locator("#scrubber").fill(`${tick}`);
  await until(`tick ${tick}`, async () => (await header(page))?.tick === tick);
}

/** Changes the last score in an unsigned replay's end record, and mends the hash chain. docs/replay-format.md has the layout. */
function falsifyEnd(bytes) {
  const TURN = 2;
  let [at, chain] = [8, blake3(bytes.subarray(0, 8))];
  while (at < bytes.length) {
    const width = { 251: 2, 252: 4 }[bytes[at + 1]] ?? 0;
    const end = at + 2 + width + (width ? bytes.readUIntLE(at + 2, width) : bytes[at + 1]);
    const checkBytes = bytes[at] === TURN ? 4 : 32;
    if (end + checkBytes === bytes.length) bytes[end - 1] ^= 1;
    chain = blake3(Buffer.concat([chain, bytes.subarray(at, end)]));
    bytes.set(chain.subarray(0, checkBytes), end);
    at = end + checkBytes;
  }
  return bytes;
}

test("a false end record gets a banner with a time, which can be dismissed, and no verdict", async (t) => {
  const fixture = fixtureFor(t);
  const { program, page: played } = await fixture.play(browser);
  await surrender(played);
  const file = join(fixture.folder, (await program.event("replay_saved")).file);
  writeFileSync(file, falsifyEnd(readFileSync(file)));
  assert.match((await fixture.start("verify", file).event("rejected")).reason, /end disagrees/);

  const page = await fixture.open(browser, await fixture.start("view", file).url());
  await page
    .locator("#banner-text", { hasText: /does not verify: the match does not end at 0:\d\d as it claims/ })
    .waitFor();
  await page.locator("#dismiss").click();
  await page.locator("#show-result").click();
  assert.equal(await page.locator("#verdict").textContent(), "No verified result");
  assert.ok(await page.locator("#banner").isHidden());
});

test("a renamed file, a reload during a seek, a step back and Escape in a menu lose nothing", async (t) => {
  const fixture = fixtureFor(t);
  copyFileSync(DUEL, join(fixture.folder, "a.phx"));
  const page = await fixture.open(browser, await fixture.start("view", "a.phx").url());
  renameSync(join(fixture.folder, "a.phx"), join(fixture.folder, "b.phx"));
  await analysed(page);
  const { last_tick } = await pageState(page, "status");

  // A seek is over too soon to be caught for certain, so this tab is given its messages in the order of one during a seek.
  await page.addInitScript(() => {
    const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
    Object.defineProperty(WebSocket.prototype, "onmessage", {
      set(handler) {
        let opening;
        set.call(this, (event) => {
          if (`${event.data}`.includes('"type":"opening"')) return void (opening = event);
          if (opening && typeof event.data !== "string") handler(opening);
          if (typeof event.data !== "string") opening = null;
          handler(event);
        });
      },
    });
  });
  await page.locator("#scrubber").fill(`${last_tick - 1}`);
  await page.reload();
  const chart = await page.locator("#charts canvas").first().boundingBox();
  const middle = { x: chart.x + chart.width / 2, y: chart.y + chart.height / 2 };
  await until("a line in the chart", () => hasColour(page, "charts", middle, "#0072b2", 60));

  await page.locator("#players button").first().click();
  const ghosts = async () =>
    (await pageState(page, "dots"))
      .filter(({ mood, owner }) => mood === "remembered" && owner === null)
      .map(({ id }) => id)
      .join();
  await until("that player's fog", async () => (await header(page)).fog.length > 0);
  let tick = 0;
  const scouted = await until("ghosts", async () => {
    await seek(page, (tick += 100));
    return ghosts();
  });
  await page.keyboard.press(",");
  await until("a step back", async () => (await header(page)).tick === tick - 1);
  assert.equal(await ghosts(), scouted);
  await seek(page, 20);
  assert.equal(await ghosts(), "");
  assert.ok(await page.locator("#banner").isHidden());

  await page.locator("#speed").click();
  await page.keyboard.press("Escape");
  await page.keyboard.press(".");
  await until("a step", async () => (await header(page)).tick === 21);
});

test("with 16 players, each battle can be clicked, names who fought, and moves the camera", async (t) => {
  const fixture = fixtureFor(t);
  fixture.run(
    "soak",
    "--matches",
    "1",
    "--players",
    "16",
    "--seed",
    "3",
    "--max-ticks",
    "900",
    "--keep",
    "all",
    "--out",
    "kept",
  );
  const file = join(
    "kept",
    readdirSync(join(fixture.folder, "kept")).find((name) => name.endsWith(".phx")),
  );
  const page = await fixture.open(browser, await fixture.start("view", file).url(), LAPTOP);
  await analysed(page);
  const { battles } = await until("all battles", async () => {
    const survey = await pageState(page, "survey");
    return survey.done === (await pageState(page, "status")).last_tick && survey;
  });
  assert.ok(
    battles.length >= 4 && battles.every(({ losses }) => Object.keys(losses).length >= 2),
    JSON.stringify(battles),
  );

  // A narrow timeline makes battles share marks.
  await page.setViewportSize({ width: 900, height: 650 });
  const marks = page.locator("#marks .battle");
  await until("a shared mark", async () => (await marks.count()) < battles.length);
  const visited = [];
  for (const mark of await marks.all()) {
    const labels = (await mark.getAttribute("title")).split("\n");
    for (const [place, label] of labels.entries()) {
      assert.match(label, /^\d:\d\d Battle: .+ lost \d+.* and .+ lost (\d+|none)\.$/);
      await mark.click();
      if (labels.length > 1) await page.locator("#mark-list button").nth(place).click();
      visited.push(
        await page.evaluate(async () => (({ x, y }) => ({ x, y }))((await import(`${location.href}camera.js`)).camera)),
      );
    }
  }
  assert.deepEqual(
    visited,
    battles.map(({ at }) => at),
  );
});

test("at 1366 by 650, 16 players fit with whole names, colours of their own, and team totals", async (t) => {
  const fixture = fixtureFor(t);
  const teams = Array.from({ length: 16 }, (_, seat) => seat % 2).join();
  const host = fixture.host("--players", "16", "--bots", "15", "--teams", teams, "--max-ticks", "60");
  const page = await fixture.open(
    browser,
    await fixture.start("play", await host.url(), "--name", LONG_NAME).url(),
    LAPTOP,
  );
  const assertWhole = async (selector, count) => {
    const areWhole = await page.locator(selector).evaluateAll((all) =>
      all.map((it) => {
        const { left, bottom } = it.getBoundingClientRect();
        it.style.pointerEvents = "auto";
        return it.scrollWidth <= it.clientWidth && document.elementFromPoint(left + 4, bottom - 4) === it;
      }),
    );
    assert.deepEqual(areWhole, Array(count).fill(true), selector);
  };
  await page.locator("#review").waitFor();
  const { scores } = (await pageState(page, "status")).end.outcome;
  const totals = [0, 1].map(
    (team) =>
      `team ${team}${scores
        .filter((_, seat) => seat % 2 === team)
        .reduce((a, b) => a + b)
        .toLocaleString("en")} points`,
  );
  assert.deepEqual((await page.locator("#scores .team").allTextContents()).sort(), totals);
  await assertWhole("#scores .name, #review", 19);

  await page.locator("#review").click();
  await until("the table", async () => (await page.locator("#players button").count()) === 16);
  await analysed(page);
  await assertWhole("#players .name", 16);
  const colours = await Promise.all(
    scores.map(async (_, seat) =>
      call(page, "draw/palette.js", "channels", await call(page, "draw/palette.js", "colourOf", seat)),
    ),
  );
  for (const [seat, colour] of colours.entries()) {
    for (const other of colours.slice(0, seat))
      assert.ok(Math.hypot(...colour.map((part, at) => part - other[at])) > 60, `seat ${seat}`);
  }

  await page.locator("#tabs").getByText("Charts").click();
  await page.locator("#charts canvas").last().hover();
  assert.equal(await page.locator("#chart-values li").count(), 16);
  assert.match(await page.locator("#chart-values").textContent(), new RegExp(`gathered at 0:0\\d.*${LONG_NAME}\\d`));
  await assertWhole("#chart-values .name", 16);
});
