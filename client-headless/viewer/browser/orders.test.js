// Giving orders: every control, links, the minimap, pending orders, queues, and the buttons that find units.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  bringIntoView,
  call,
  click,
  dragAround,
  freePlot,
  hasColour,
  header,
  launch,
  listen,
  onMinimap,
  own,
  pageState,
  fixtureFor,
  selected,
  units,
  until,
} from "./harness.js";

const RICH = ["gold = 200", "gold = 2000"];
const BARRACKS = ["hall = 1", "hall = 1\nbarracks = 2"];
const FAST_SOLDIERS = ["speed = 3.0\nhealth = 120", "speed = 12\nhealth = 9000"];
const browser = await launch();
after(() => browser.close());

const ids = (some) => some.map(({ id }) => id);
const button = (page, name) => page.locator("#card").getByRole("button", { name, exact: true });
const pressed = (page, name) => page.locator(`#card [aria-label="${name}"][aria-pressed="true"]`).waitFor();
const predicted = (page) => call(page, "pending.js", "predictedUnits");
const queues = async (page) => (await predicted(page)).flatMap(({ queue }) => (queue ? [queue.join(" ")] : [])).sort();
const queuesAre = (page, wanted) =>
  until(`the queues ${wanted}`, async () => (await queues(page)).join() === wanted.join());

async function linkOf(page, kind) {
  const { links } = (await pageState(page, "opening")).map;
  const index = links.findIndex((link) => link.kind === kind);
  const { from, to } = links[index];
  return { ...links[index], index, middle: { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 } };
}

async function selectArmy(page) {
  await page.keyboard.press("F2");
  await page.locator("#details", { hasText: "2 selected" }).waitFor();
}

async function placeHouse(page, hall) {
  await page.keyboard.press("b");
  await page.keyboard.press("h");
  await click(page, await freePlot(page, hall, 2));
}

test("every command of the game can be given from the page", async (t) => {
  const fixture = fixtureFor(t);
  const match = await fixture.play(browser, "--map", "citadel", ...fixture.rules([RICH, FAST_SOLDIERS]));
  const { page } = match;
  const [[hall], workers, soldiers] = [await own(page, "hall"), await own(page, "worker"), await own(page, "soldier")];
  const { map } = await pageState(page, "opening");
  await page.keyboard.press("F9");
  await until("the enemy's start", async () =>
    hasColour(page, "minimap", await onMinimap(page, map.starts[1]), "#d55e00", 9),
  );
  assert.ok(await hasColour(page, "minimap", await onMinimap(page, map.deposits.at(-1)), "#f2c14e"));

  await click(page, hall.pixel);
  await button(page, "worker").click();
  await queuesAre(page, ["worker"]);
  await page.keyboard.press("x");
  await click(page, workers[0].pixel, "right");
  await dragAround(page, workers);
  await placeHouse(page, hall);
  await click(page, await onMinimap(page, map.deposits.at(-1)), "right");
  await click(
    page,
    await onMinimap(
      page,
      (await units(page)).find(({ kind }) => kind === "deposit"),
    ),
    "right",
  );
  await page.keyboard.press("F9");
  const [site] = await own(page, "house");
  await click(page, site.pixel, "right");
  await click(page, site.pixel);
  await page.locator("#details", { hasText: "% built" }).waitFor();
  await button(page, "Cancel").click();

  await selectArmy(page);
  for (const stance of ["Defensive", "Aggressive", "Hold fire"]) {
    await button(page, "Stance").click();
    await button(page, stance).click();
  }
  await button(page, "Stance").click();
  await pressed(page, "Hold fire");
  await page.keyboard.press("Escape");
  for (const [key, pixel] of [["m", hall.pixel], ["p", soldiers[0].pixel], ["v", soldiers[1].pixel], ["h"], ["s"]]) {
    await page.keyboard.press(key);
    if (pixel) await click(page, pixel);
  }

  const gate = await linkOf(page, "gate");
  await click(page, await bringIntoView(page, gate.middle));
  await pressed(page, "Open");
  await button(page, "Close").click();
  await until("a closed gate", async () => (await header(page)).closed_links.includes(gate.index));
  await page.locator("#details", { hasText: "closed" }).waitFor();
  await page.keyboard.press("o");
  await until("an open gate", async () => (await header(page)).closed_links.length === 0);

  await selectArmy(page);
  await page.locator("#pace").selectOption("4");
  await click(page, await onMinimap(page, map.starts[1]), "right");
  const isEnemyHall = ({ owner, mood, x, y }) =>
    owner === 1 && mood === "plain" && Math.hypot(x - map.starts[1].x, y - map.starts[1].y) < 1;
  await until("the enemy's hall", async () => (await pageState(page, "dots")).some(isEnemyHall));
  await click(page, await onMinimap(page, map.starts[1]), "right");

  const commands = await fixture.commandsOf(match);
  assert.deepEqual(
    commands.filter(({ refused }) => refused),
    [],
  );
  const { coverage } = fixture.run("soak", "--matches", "1", "--players", "2", "--max-ticks", "1").at(-1);
  const kinds = Object.keys(coverage).flatMap((name) => /^command\.(\w+)\.applied$/.exec(name)?.[1] ?? []);
  assert.deepEqual(new Set(commands.map((command) => command.do)), new Set(kinds));
  assert.deepEqual(
    commands.flatMap(({ stance }) => stance ?? []),
    ["defensive", "aggressive", "hold_fire"],
  );
  assert.deepEqual(
    commands.slice(-2).map((command) => command.do),
    ["attack_move", "attack"],
  );
});

test("a right click on a deck or a pad takes units across, and the page shows where it leads", async (t) => {
  const fixture = fixtureFor(t);
  const { page } = await fixture.play(browser, "--map", "citadel", ...fixture.rules([FAST_SOLDIERS]));
  await page.locator("#pace").selectOption("4");
  await selectArmy(page);
  const arrive = (near) =>
    until("the soldiers", async () =>
      (await predicted(page)).every(
        ({ at, doing }) => doing === "idle" && Math.hypot(at.x - near.x, at.y - near.y) < 9,
      ),
    );
  const [bridge, teleporter, drop] = [
    await linkOf(page, "bridge"),
    await linkOf(page, "teleporter"),
    await linkOf(page, "drop"),
  ];

  const [glow, along] = [
    "#b9a2ff",
    (share) => ({
      x: teleporter.from.x + share * (teleporter.to.x - teleporter.from.x),
      y: teleporter.from.y + share * (teleporter.to.y - teleporter.from.y),
    }),
  ];
  assert.ok(await hasColour(page, "minimap", await onMinimap(page, along(0.8)), glow, 8));
  const pad = await bringIntoView(page, teleporter.from);
  const onLine = await call(page, "camera.js", "toScreen", along(0.06));
  assert.ok(!(await hasColour(page, "field", onLine, glow, 60)));
  await page.mouse.move(pad.x, pad.y);
  await until("the line to the other pad", () => hasColour(page, "field", onLine, glow, 60));
  await click(page, pad, "right");
  await arrive(teleporter.to);
  await click(page, await onMinimap(page, teleporter.to), "right");
  await arrive(teleporter.from);

  await page.locator("#pace").selectOption("2");
  await click(page, await bringIntoView(page, bridge.middle), "right");
  const raised = await until("a soldier on the deck", async () =>
    (await header(page)).inspected.find((it) => it.raised),
  );
  assert.deepEqual((await call(page, "panels/unit_facts.js", "factsOf", raised)).at(-2), [
    "where",
    "on a bridge or in a gate",
  ]);
  await arrive(bridge.to);
  await click(page, await bringIntoView(page, drop.to), "right");
  await page.locator("#toast", { hasText: "That drop leads only the other way." }).waitFor();

  await click(page, await bringIntoView(page, teleporter.from));
  await page.getByRole("button", { name: "Look at the other end" }).click();
  assert.ok(await call(page, "camera.js", "isOnScreen", teleporter.to));
});

test("orders show during a pause and after a reload, and give way to the real thing", async (t) => {
  const fixture = fixtureFor(t);
  const { page } = await fixture.play(browser);
  const [[hall], workers] = [await own(page, "hall"), await own(page, "worker")];
  await page.keyboard.press("F9");
  await page.locator("#banner", { hasText: "Paused" }).waitFor();
  const { tick } = await header(page);
  const picture = () => page.locator("#field").evaluate((canvas) => canvas.toDataURL());

  await dragAround(page, workers);
  await placeHouse(page, hall);
  await page.locator("#stock", { hasText: "120 gold" }).waitFor();
  await selectArmy(page);
  await page.keyboard.down("Shift");
  for (const y of [200, 300]) await click(page, { x: 700, y }, "right");
  await page.keyboard.up("Shift");
  const waypoints = await until(
    "two waypoints",
    async () => (await predicted(page)).find((it) => it.waypoints.length === 2)?.waypoints,
  );
  await click(page, hall.pixel);
  await click(page, { x: 600, y: 500 }, "right");
  for (const gold of [70, 20]) {
    await page.keyboard.press("w");
    await page.locator("#stock", { hasText: new RegExp(`^${gold} gold`) }).waitFor();
  }
  await page.keyboard.press("w");
  await page.locator("#toast", { hasText: "Not enough gold." }).waitFor();

  await page.reload();
  await until("two pending entries", async () => (await page.locator("#queues .is-pending").count()) === 2);
  assert.equal((await header(page)).tick, tick);
  assert.ok((await predicted(page))[0].rally && !(await header(page)).inspected[0].rally);
  await page.keyboard.press("Escape");
  const withSite = await until(
    "a steady picture",
    async () => (await header(page)).inspected.length === 0 && picture(),
  );
  await page.evaluate(async () => {
    const { emit, state } = await import(`${location.href}state.js`);
    state.frame.header.pending = [];
    emit("view");
  });
  await until("the pending site to have been drawn", async () => (await picture()) !== withSite);

  await page.locator("#pace").selectOption("0.5");
  await selectArmy(page);
  await page.keyboard.press("F9");
  await own(page, "house");
  assert.deepEqual((await header(page)).pending, []);
  assert.deepEqual((await header(page)).inspected[0].waypoints, waypoints);
  await page.locator("#stock", { hasText: /^20 gold/ }).waitFor();
});

test("several buildings show their queues, and cancel one order at a time", async (t) => {
  const fixture = fixtureFor(t);
  const rules = fixture.rules([RICH, BARRACKS, ["worker = 6", "worker = 13"]]);
  const match = await fixture.play(browser, ...rules);
  const { page } = match;
  const [[hall], barracks] = [await own(page, "hall"), await own(page, "barracks", 2)];
  await page.keyboard.press("F1");
  await button(page, "Build").waitFor();
  await page.keyboard.press("Home");
  await placeHouse(page, hall);
  await page.keyboard.press("s");
  const [site] = await own(page, "house");
  await call(page, "input/selection.js", "select", [...barracks, site]);
  for (const [place, kind] of ["soldier", "soldier", "archer", "scout"].entries()) {
    await button(page, kind).click();
    await until(
      "the order's turn",
      async () => (await header(page)).inspected.flatMap(({ queue = [] }) => queue).length > place,
    );
  }
  await queuesAre(page, ["soldier archer", "soldier scout"]);
  await page.locator("#queues", { hasText: "Not enough supply. Build another house." }).waitFor();

  await page.keyboard.press("x");
  await queuesAre(page, ["soldier", "soldier archer"]);
  await page
    .locator("#queues .queue", { has: page.getByLabel("Cancel the archer") })
    .getByLabel("Cancel the soldier")
    .click();
  await queuesAre(page, ["archer", "soldier"]);
  for (const left of [
    ["", "soldier"],
    ["", ""],
  ]) {
    await page.keyboard.press("x");
    await until("one less", async () => (await queues(page)).filter(Boolean).length === left.filter(Boolean).length);
  }
  await page.keyboard.press("x");
  await page.locator("#toast", { hasText: "Nothing is on order." }).waitFor();

  await click(page, hall.pixel);
  for (let count = 0; count < 6; count++) await button(page, "worker").click();
  await page.locator("#toast", { hasText: "That building's queue is full." }).waitFor();
  assert.doesNotMatch(await page.locator("#inspector").textContent(), /training/);
  const commands = await fixture.commandsOf(match);
  assert.deepEqual(
    commands.filter((it) => /cancel|dequeue/.test(it.do)).map((it) => [it.do, it.refused]),
    Array(4).fill(["dequeue", undefined]),
  );
});

test("buttons find idle workers and the army, units are described in words, and sound can be muted", async (t) => {
  const fixture = fixtureFor(t);
  const rules = fixture.rules([
    ["soldier = 2", "soldier = 2\ncatapult = 1"],
    ["seconds = 9", "seconds = 1"],
  ]);
  const { page } = await fixture.play(browser, ...rules);
  const [[hall], workers, soldiers, [catapult]] = [
    await own(page, "hall"),
    await own(page, "worker"),
    await own(page, "soldier"),
    await own(page, "catapult"),
  ];
  const { notes, heard } = await listen(page);

  await click(page, catapult.pixel);
  await page.locator("#details", { hasText: /facing(north|south|east|west)/ }).waitFor();
  await click(page, hall.pixel);
  await button(page, "worker").click();
  await heard("order");
  await heard("finished");
  await page.locator("#idle-count", { hasText: "7" }).waitFor();

  await page.locator("#mute").click();
  await notes.evaluate((notes) => (notes.length = 0));
  for (const worker of workers.slice(0, 2)) {
    await page.locator("#idle-worker").click();
    await until("the next worker", async () => (await selected(page)).join() === `${worker.id}`);
  }
  await page.keyboard.press("h");
  await page.locator("#idle-count", { hasText: "6" }).waitFor();
  await call(page, "camera.js", "lookAt", { x: 100, y: 100 });
  await page.locator("#army").click();
  await until(
    "the army",
    async () =>
      (await selected(page)).sort().join() ===
      ids([...soldiers, catapult])
        .sort()
        .join(),
  );
  assert.deepEqual(await notes.jsonValue(), []);
  await page.reload();
  assert.equal(await page.locator("#mute[aria-pressed]").getAttribute("aria-pressed"), "true");
});
