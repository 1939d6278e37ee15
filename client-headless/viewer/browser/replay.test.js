// `phalanx view`.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { ROOT, drag, header, launch, listen, pageState, fixtureFor, selected, units, until } from "./harness.js";

const golden = (name) => join(ROOT, "replays/golden", name);
const browser = await launch();
after(() => browser.close());

/** The tick and the hash as the page shows them, once it has come to rest at a tick that is wanted. */
function shown(page, isWanted) {
  return until("a tick", async () => {
    const [tick, hash, target] = await page.evaluate(() =>
      ["tick", "hash", "scrubber"].map((id) => document.getElementById(id)).map((it) => it.value ?? it.textContent),
    );
    return tick === target && isWanted(Number(tick)) && { tick: Number(tick), hash };
  });
}

test("scrubbing backwards and stepping show the hashes that verify has", async (t) => {
  const fixture = fixtureFor(t);
  const [verified] = fixture.run("verify", golden("duel.phx"));
  const hashes = fixture.run("replay", "dump", golden("duel.phx"), "hashes");
  const page = await fixture.open(browser, await fixture.start("view", golden("duel.phx")).url());
  assert.deepEqual(await shown(page, (tick) => tick === 0), hashes[0]);

  const bar = await page.locator("#scrubber").boundingBox();
  const along = (share) => ({ x: bar.x + bar.width * share, y: bar.y + bar.height / 2 });
  await drag(page, along(0.5), along(1.05));
  assert.deepEqual(await shown(page, (tick) => tick === verified.ticks), { tick: verified.ticks, hash: verified.hash });
  await drag(page, along(0.99), along(0.37));
  const back = await shown(page, (tick) => tick < verified.ticks / 2);
  assert.deepEqual(back, hashes[back.tick]);
  await page.keyboard.press(",");
  assert.deepEqual(await shown(page, (tick) => tick < back.tick), hashes[back.tick - 1]);
  await page.getByLabel("One tick on").click();
  assert.deepEqual(await shown(page, (tick) => tick === back.tick), back);

  await page.locator("#speed").selectOption("64");
  await page.keyboard.press("Space");
  assert.equal((await shown(page, (tick) => tick === verified.ticks)).hash, verified.hash);
});

test("it has battles on the timeline, charts, each player's fog and an inspector", async (t) => {
  const fixture = fixtureFor(t);
  const page = await fixture.open(browser, await fixture.start("view", golden("duel.phx")).url());
  const owners = async () =>
    [...new Set((await units(page)).map(({ owner }) => owner))].filter((it) => it !== null).join();
  await until("both players", async () => (await owners()) === "0,1");
  await page.locator("#players button").nth(1).click();
  await until("one player's fog", async () => (await owners()) === "1" && (await header(page)).fog.length > 0);

  const hall = (await units(page)).find(({ kind }) => kind === "hall");
  await page.mouse.click(hall.pixel.x, hall.pixel.y);
  await page.locator("#inspector", { hasText: "1500 / 1500 health" }).waitFor();

  await until("all battles", async () => (await pageState(page, "status")).is_verified);
  await page.locator("#marks .battle:empty").first().click();
  const { tick } = await shown(page, (tick) => tick > 0);
  const deaths = fixture.run(
    "replay",
    "dump",
    golden("duel.phx"),
    "events",
    "--from",
    `${tick}`,
    "--to",
    `${tick + 40}`,
  );
  assert.ok(deaths.some(({ event }) => event === "death"));
  const { heard } = await listen(page);
  await page.locator("#players button").nth(1).click();
  await page.keyboard.press("Space");
  await heard("blow");
  assert.deepEqual(await page.locator("#charts select").evaluateAll((all) => all.map((it) => it.value)), [
    "army",
    "gathered",
  ]);
});

test("a scenario shows its walls and every overlay", async (t) => {
  const fixture = fixtureFor(t);
  fixture.run("sim", golden("crowd.toml"), "--record", "crowd.phx");
  const page = await fixture.open(browser, await fixture.start("view", "crowd.phx").url());
  await page.locator("#scrubber").fill("220");
  await shown(page, (tick) => tick === 220);
  const isWall = () =>
    page.evaluate(async () => !(await import(`${location.href}draw/terrain.js`)).terrain.ground.isFirm(63, 42));
  assert.ok(await isWall());

  const picture = () => page.locator("#field").evaluate((canvas) => canvas.toDataURL());
  for (const [label, overlay] of Object.entries({
    Routes: "routes",
    "Flow field": "fields",
    Clusters: "clusters",
    Slots: "slots",
    Congestion: "congestion",
  })) {
    const before = await picture();
    await page.getByRole("button", { name: label }).click();
    await until(
      overlay,
      async () => (await header(page)).marks.some((mark) => mark.overlay === overlay) && (await picture()) !== before,
    );
  }
  await page.getByRole("button", { name: "Asleep or stuck" }).click();
  await page.locator("#scrubber").fill("690");
  await shown(page, (tick) => tick === 690);
  const moods = new Set((await units(page)).map(({ mood }) => mood));
  assert.ok(moods.has("asleep") && moods.has("stuck"), [...moods].join());
  assert.ok(!(await isWall()));
});

test("it shows links, vehicles and their overlays, and a unit in a tunnel stays selected", async (t) => {
  const fixture = fixtureFor(t);
  const scenario = `map = "field"
    ticks = 400
    wall = [{ cells = [60, 0, 4, 128] }]
    cost = [{ cells = [20, 20, 9, 9], extra = 9 }]
    switch = [{ tick = 300, link = "t", open = false }]
    link = [{ name = "t", kind = "tunnel", from = [55, 30], to = [70, 30], seconds = 5 },
            { name = "b", kind = "bridge", from = [55, 90], to = [70, 90] }]
    spawn = [{ name = "one", at = [[50, 30]], radius = 1 },
             { name = "cart", at = [[50, 90]], vehicle = { acceleration = 2, turning_radius = 2, reverse_speed = 1 } }]
    order = [{ units = ["one", "cart"], do = "move", each = [[80, 30], [80, 90]] }]`;
  writeFileSync(join(fixture.folder, "links.toml"), scenario);
  fixture.run("sim", "links.toml", "--record", "links.phx");
  const page = await fixture.open(browser, await fixture.start("view", "links.phx").url());
  const goTo = async (tick) => {
    await page.locator("#scrubber").fill(`${tick}`);
    await shown(page, (now) => now === tick);
    return units(page);
  };
  const [{ pixel }] = await units(page);
  await page.mouse.click(pixel.x, pixel.y);
  const [cart, ...others] = await goTo(90);
  assert.deepEqual([cart.id, cart.shape, cart.heading, others], [1, "raised", 0, []]);
  assert.equal((await goTo(200)).length, 2);
  assert.deepEqual(await selected(page), [0]);

  const picture = () => page.locator("#field").evaluate((canvas) => canvas.toDataURL());
  for (const name of ["Mesh", "Links", "Costs"]) {
    const before = await picture();
    await page.getByRole("button", { name }).click();
    const isSent = async () => (await header(page)).marks.some(({ overlay }) => overlay === name.toLowerCase());
    await until(name, async () => (await isSent()) && (await picture()) !== before);
  }
  await goTo(310);
  assert.deepEqual((await header(page)).closed_links, [0]);
});

test("a cut replay plays as far as it goes, and a reload resumes", async (t) => {
  const fixture = fixtureFor(t);
  const whole = readFileSync(golden("drill.phx"));
  writeFileSync(join(fixture.folder, "cut.phx"), whole.subarray(0, whole.length / 2));
  const [{ ticks }] = fixture.run("replay", "info", "cut.phx", "--log", "off");
  const page = await fixture.open(browser, await fixture.start("view", "cut.phx").url());
  await page.locator("#banner", { hasText: /cut short at \d:\d\d/ }).waitFor();
  await page.locator("#scrubber").fill(`${ticks}`);
  const last = await shown(page, (tick) => tick === ticks);

  const camera = () => page.evaluate(async () => (await import(`${location.href}camera.js`)).camera);
  const first = await camera();
  await page.mouse.move(300, 300);
  await page.mouse.wheel(0, -200);
  await drag(page, { x: 400, y: 400 }, { x: 330, y: 380 });
  const moved = await camera();
  assert.ok(moved.scale > first.scale && moved.x !== first.x);
  await page.reload();
  assert.deepEqual(await shown(page, (tick) => tick > 0), last);
  assert.deepEqual(await camera(), moved);
});

test("a replay that parts from its hashes stops at the last tick that verify confirms", async (t) => {
  const fixture = fixtureFor(t);
  const soak = fixture.start("soak", "--matches", "1", "--net", "chaos", "--plant", "unsaved-state", "--out", "failed");
  const { replay } = await soak.event("match_failed");
  const { reason } = await fixture.start("verify", replay).event("rejected");
  const page = await fixture.open(browser, await fixture.start("view", replay).url());
  await page.locator("#banner", { hasText: reason }).waitFor();
  await page.locator("#scrubber").fill(await page.locator("#scrubber").getAttribute("max"));
  const heldTo = Number(/holds up to tick (\d+)/.exec(reason)[1]);
  const last = await shown(page, (tick) => tick === heldTo);
  await page.reload();
  assert.deepEqual(await shown(page, (tick) => tick > 0), last);
});
