// `phalanx play` and `phalanx watch`.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import {
  bareSocket,
  drag,
  dragAround,
  freePlot,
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

const MARKUP = "<img src=x onerror=alert(1)>";
const browser = await launch();
after(() => browser.close());

const ids = (some) => some.map(({ id }) => id);

test("orders from the page are in the host's verified replay", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host("--bots", "1", "--seed", "1");
  const player = fixture.start("play", await host.url(), "--seat", "0");
  const page = await fixture.open(browser, await player.url());
  await page.locator("#ping", { hasText: /ping \d+ ms/ }).waitFor();
  await page.locator("#lobby").waitFor({ state: "hidden" });
  const [[hall], workers, soldiers] = [await own(page, "hall"), await own(page, "worker"), await own(page, "soldier")];
  const everyone = ids([...workers, ...soldiers]).sort((a, b) => a - b);
  const field = await page.locator("#field").boundingBox();
  const middle = { x: field.x + field.width / 2, y: field.y + field.height / 2 };

  await dragAround(page, [...workers, ...soldiers]);
  assert.deepEqual(await selected(page), everyone);
  await page.keyboard.press("Control+1");
  await page.keyboard.press("h");
  await page.keyboard.press("b");
  await page.keyboard.press("h");
  const plot = await freePlot(page, hall, 2);
  await page.mouse.click(plot.x, plot.y);
  const [site] = await own(page, "house");
  assert.ok(Math.hypot(site.pixel.x - plot.x, site.pixel.y - plot.y) < 2 && !site.isBuilt);

  await page.mouse.click(hall.pixel.x, hall.pixel.y);
  await page.getByRole("button", { name: "worker", exact: true }).click();
  await page.locator("#stock", { hasText: "70 gold" }).waitFor();
  await page.keyboard.press("1");
  const deposit = (await units(page)).find(
    ({ kind, pixel }) =>
      kind === "deposit" && pixel.x > 0 && pixel.y > field.y && pixel.x < field.width && pixel.y < field.height,
  );
  await page.mouse.click(deposit.pixel.x, deposit.pixel.y, { button: "right" });
  await drag(page, middle, { x: middle.x, y: middle.y + 80 }, "right");
  await page.keyboard.press("a");
  await page.keyboard.down("Shift");
  await page.locator("#minimap").click();
  await page.keyboard.up("Shift");
  await page.keyboard.press("s");

  // A key that is held down repeats, and must not undo its own pause.
  for (let repeat = 0; repeat < 6; repeat++) await page.keyboard.down("F9");
  await page.keyboard.up("F9");
  await page.locator("#banner", { hasText: "Paused" }).waitFor();
  await page.getByRole("button", { name: "Resume" }).click();
  await page.locator("#banner").waitFor({ state: "hidden" });
  await page.locator("#surrender").click();
  await page.locator("#give-up").click();
  await page.locator("#result", { hasText: /Defeat.*by a surrender/s }).waitFor();

  const { replay, hash } = await host.event("match_ended");
  assert.equal(fixture.run("verify", replay, "--signer", await host.url())[0].hash, hash);
  const lines = fixture.run("replay", "dump", replay).filter((line) => line.player === 0 && line.command);
  assert.deepEqual(
    lines.filter((line) => line.refused),
    [],
  );
  const given = lines.map(({ command }) => [
    command.do,
    command.units ?? command.building,
    command.kind ?? command.target ?? command.queued,
  ]);
  assert.deepEqual(given, [
    ["hold", everyone, undefined],
    ["build", ids(workers), "house"],
    ["train", hall.id, "worker"],
    ["gather", ids(workers), deposit.id],
    ["move", ids(soldiers), false],
    ["move", everyone, false],
    ["attack_move", everyone, true],
    ["stop", everyone, undefined],
  ]);
  assert.deepEqual([lines[5].command.formation, lines[5].command.facing], ["box", { x: 0, y: 1 }]);

  // What the page offers, and what the program has kept, are the host's own file.
  const [download] = await Promise.all([page.waitForEvent("download"), page.locator("#download").click()]);
  for (const copy of [await download.path(), join(fixture.folder, (await player.event("replay_saved")).file)]) {
    assert.ok(readFileSync(copy).equals(readFileSync(join(fixture.folder, replay))));
  }
  await page.locator("#review").click();
  await page.locator("#hash", { hasText: /^[0-9a-f]{16}$/ }).waitFor();
});

test("a name and chat that look like markup stay text, for a player and a spectator", async (t) => {
  const fixture = fixtureFor(t);
  const { url, spectator_url } = await fixture.host("--spectator-delay", "0").event("listening");
  const page = await fixture.open(browser, await fixture.start("play", url, "--name", MARKUP, "--seat", "0").url());
  const watcher = await fixture.open(browser, await fixture.start("watch", spectator_url).url());
  for (const tab of [page, watcher]) {
    await until(
      "the lobby",
      async () => (await tab.locator("#seats .name").allTextContents()).join() === `${MARKUP},Open seat`,
    );
  }
  const rival = fixture.start("bot", url);
  await page.locator("#lobby").waitFor({ state: "hidden" });
  await page.keyboard.press("Enter");
  await page.keyboard.type(`<b>hi</b> ${MARKUP}`);
  await page.keyboard.press("Enter");
  for (const tab of [page, watcher])
    await tab.locator("#log li", { hasText: `${MARKUP}: <b>hi</b> ${MARKUP}` }).waitFor();
  assert.deepEqual(new Set((await units(watcher)).map(({ owner }) => owner)), new Set([0, 1, null]));

  rival.child.kill();
  await page.locator("#log li", { hasText: "lost the connection" }).waitFor();
  await page.locator("#surrender").click();
  await page.locator("#give-up").click();
  await watcher.locator("#review").click();
  await watcher.locator("#marks .note[title*='lost the connection']").waitFor();
  await page.locator("#scores .name", { hasText: MARKUP }).waitFor();
  for (const tab of [page, watcher]) {
    assert.equal(await tab.locator("#players .name").first().textContent(), MARKUP);
    assert.equal(await tab.locator("img[src=x]").count(), 0);
  }
});

test("a player's socket gets nothing from the fog, whatever it asks for", async (t) => {
  const fixture = fixtureFor(t);
  const page = await fixture.open(browser, await fixture.start("play", "--seed", "1").url());
  await page.locator("#start").click();
  const bare = await bareSocket(page);
  await bare.evaluate(({ say }) => {
    say({
      type: "look",
      window: { x: 0, y: 0, width: 65535, height: 65535 },
      eyes: 1,
      overlays: ["routes", "clusters", "moods"],
    });
    say({ type: "select", units: Array.from({ length: 32 }, (_, id) => 31 - id) });
    say({ type: "ready" });
  });
  const {
    header: got,
    owners,
    dots,
  } = await until("a frame", () =>
    bare.evaluate(
      ({ frames: [frame] }) =>
        frame && {
          header: frame.header,
          owners: frame.looks.map(({ owner }) => owner),
          dots: frame.dots.map(({ owner }) => owner),
        },
    ),
  );
  assert.deepEqual([new Set(owners), new Set(dots)], [new Set([0, null]), new Set([0, null])]);
  assert.deepEqual([got.marks, got.hash, got.detail.players.map(({ player }) => player)], [[], null, [0]]);
  assert.ok(got.inspected.every(({ owner }) => owner !== 1));

  await bare.evaluate(
    ({ say }) =>
      ["review", "seek"].forEach((action) => say({ type: "act", action: { do: action, tick: 0 } })) ||
      say({ type: "ready" }),
  );
  await until("two denials", () =>
    bare.evaluate(
      ({ texts, say }) => say({ type: "ready" }) || texts.filter(({ type }) => type === "denied").length === 2,
    ),
  );
  assert.equal((await page.request.get(`${page.url()}replay.phx`)).status(), 404);
  await bare.evaluate(({ socket }) => socket.send("{"));
  assert.match(await until("the close", () => bare.evaluate(({ closed }) => closed)), /malformed/);
});

test("a tab that is stuck or closed holds up nothing, and a reload resumes", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host();
  const player = fixture.start("play", await host.url(), "--seat", "0");
  const rival = fixture.start("play", await host.url(), "--seat", "1");
  const page = await fixture.open(browser, await player.url());
  await page.locator("#lobby", { hasText: "screen not open" }).waitFor();
  const other = await fixture.open(browser, await rival.url());
  await page.locator("#lobby").waitFor({ state: "hidden" });
  await dragAround(page, await own(page, "worker"));
  const chosen = await selected(page);
  await page.reload();
  await until("a frame", () => header(page));
  assert.ok(chosen.length >= 6);
  assert.deepEqual(await selected(page), chosen);

  const bare = await bareSocket(page);
  await bare.evaluate(({ say }) => say({ type: "ready" }));
  const { tick } = await header(page);
  await until("the match to go on", async () => (await header(page)).tick > tick + 40);
  assert.equal(await bare.evaluate(({ frames }) => frames.length), 1);
  await page.close();

  // The rival ends the match, since a limit of ticks could run out before a slow machine got here.
  const closedAt = (await header(other)).tick;
  await until("the match to go on without the tab", async () => (await header(other)).tick > closedAt + 40);
  await other.locator("#surrender").click();
  await other.locator("#give-up").click();
  const [ours, theirs] = [await player.event("match_ended"), await host.event("match_ended")];
  assert.deepEqual([ours.ticks, ours.hash, ours.reconnects], [theirs.ticks, theirs.hash, 0]);
  await (await fixture.open(browser, await player.url())).locator("#result[open]").waitFor();
});

test("the page says when it is reconnecting, and goes on with a restarted host", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host("--bots", "1");
  const url = await host.url();
  const page = await fixture.open(browser, await fixture.start("play", url).url());
  await until("the start", async () => (await header(page)).tick > 10);
  host.child.kill("SIGKILL");
  await page.locator("#banner", { hasText: "Reconnecting" }).waitFor();
  const { tick } = await header(page);
  fixture.start("serve", "--once", "--listen", new URL(url).host);
  await page.locator("#banner").waitFor({ state: "hidden" });
  await until("the match to go on", async () => (await header(page)).tick > tick + 10);
});

test("after an outage the page names who is missing, and a player may go on without them", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host("--grace", "1");
  const url = await host.url();
  const rival = fixture.start("bot", url, "--name", "Bo");
  const page = await fixture.open(browser, await fixture.start("play", url, "--name", "Ada").url());
  await until("the start", async () => (await header(page)).tick > 10);
  for (const { child } of [host, rival]) child.kill("SIGKILL");
  await once(host.child, "close");
  fixture.start("serve", "--once", "--listen", new URL(url).host);
  await page.locator("#outage-title", { hasText: /^Waiting for Bo$/ }).waitFor();
  assert.match(await page.locator("#outage-text").textContent(), /In 1[45]:\d\d the match is abandoned/);
  await page.locator("#continue").click();
  await page.locator("#conclusion", { hasText: "Ada won by a forfeit" }).waitFor();
  assert.ok(await page.locator("#outage").isHidden());
});

test("an offline match outlasts a kill and a closed terminal", async (t) => {
  const fixture = fixtureFor(t);
  let [args, tick] = [["--bot", "turtle"], 0];
  for (const signal of ["SIGKILL", "SIGHUP"]) {
    const player = fixture.start("play", ...args);
    const page = await fixture.open(browser, await player.url());
    assert.ok((await header(page)).tick >= tick);
    await page.locator("#start").click();
    tick = await until("play", async () => (await header(page)).tick > tick + 20 && (await header(page)).tick);
    await page.goto("about:blank");
    args = ["--resume", (await player.event("recording")).file];
    player.child.kill(signal);
    await once(player.child, "close");
  }
  const [verified] = fixture.run("verify", args[1]);
  assert.deepEqual([verified.ticks >= tick, verified.aborted], [true, "the program was stopped"]);
});

test("play alone waits for Start, shows a refusal, and keeps its replay on Ctrl-C", async (t) => {
  const fixture = fixtureFor(t);
  const player = fixture.start("play", "--bot", "turtle", "--seed", "1");
  const page = await fixture.open(browser, await player.url());
  assert.equal(await page.getByLabel("Bot in seat 1").inputValue(), "turtle");
  assert.equal((await header(page)).tick, 0);
  await page.locator("#start").click();
  await page.locator("#lobby").waitFor({ state: "hidden" });
  const [hall] = await own(page, "hall");
  await dragAround(page, await own(page, "worker"));
  await page.getByRole("button", { name: "Build" }).click();
  await page.getByRole("button", { name: "house" }).click();
  await page.mouse.click(hall.pixel.x, hall.pixel.y);
  await page.locator("#toast", { hasText: "the ground is not free" }).waitFor();

  await page.goto("about:blank");
  player.child.kill("SIGINT");
  assert.deepEqual(await once(player.child, "close"), [130, null]);
  assert.equal(fixture.run("verify", (await player.event("replay_saved")).file)[0].aborted, "the program was stopped");
});

test("what was scouted outlasts a reload, and a blow off screen raises an alarm", async (t) => {
  const fixture = fixtureFor(t);
  const page = await fixture.open(browser, await fixture.start("play", "--bot", "turtle", "--seed", "1").url());
  await page.locator("#start").click();
  await page.locator("#pace").selectOption("4");
  const { heard } = await listen(page);
  const [scout] = await own(page, "soldier");
  await page.mouse.click(scout.pixel.x, scout.pixel.y);
  const theirs = await onMinimap(page, (await pageState(page, "opening")).map.starts[1]);
  await page.keyboard.down("Alt");
  await page.mouse.click(theirs.x, theirs.y, { button: "right" });
  await page.keyboard.up("Alt");
  await page.locator("#toast", { hasText: "under attack" }).waitFor();
  await heard("alarm");
  await until("the scout's death", async () => (await selected(page)).length === 0);
  await page.mouse.click(theirs.x, theirs.y);
  const remembered = async () =>
    ids((await units(page)).filter(({ mood, owner }) => mood === "remembered" && owner === 1));
  const before = await until(
    "buildings in the fog",
    async () =>
      (await header(page)).fog[0].runs.every((run) => run % 4 < 2) && (await remembered()).length && remembered(),
  );
  await page.reload();
  await until("the same buildings", async () => (await remembered()).join() === before.join());
});
