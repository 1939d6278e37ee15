// Offline matches: the start screen, the menu, and going on with a match.

import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import {
  bareSocket,
  click,
  header,
  launch,
  onMinimap,
  own,
  pageState,
  fixtureFor,
  surrender,
  units,
  until,
} from "./harness.js";

const browser = await launch();
after(() => browser.close());

const tickOf = async (page) => (await header(page))?.tick;

test("the start screen chooses the map, the opponents, the teams and the difficulty", async (t) => {
  const fixture = fixtureFor(t);
  const program = fixture.start("play", "--name", "Ada");
  const page = await fixture.open(browser, await program.url());
  const choose = async (label, value, isDone) => {
    await page.getByLabel(label, { exact: true }).selectOption(value);
    await until(label, async () => isDone((await pageState(page, "menu")).choice) && header(page));
  };
  await choose("Team of seat 1", "0", ({ teams }) => teams[1] === 0);
  await page.locator("#choice-problem", { hasText: "at least two teams" }).waitFor();
  assert.ok(await page.locator("#start").isDisabled());
  await choose("Other players", "3", ({ bots }) => bots.length === 3);
  await choose("Map", "crossroads", ({ map }) => map === "crossroads");
  await choose("Teams", "Two teams", ({ teams }) => teams.join() === "0,0,1,1");
  await choose("Difficulty", { label: "Hard: scouts, counters and retreats" }, ({ bots }) => bots[2] === "hard");
  await choose("Bot in seat 1", "turtle", ({ bots }) => bots[0] === "turtle");
  await page.locator("#start").click();
  await until("the start", async () => (await tickOf(page)) > 0);

  // The page can name no file but those on offer.
  const bare = await bareSocket(page);
  const choice = { map: join(fixture.folder, "any.map"), bots: ["hard"], teams: [0, 1] };
  for (const action of [
    { do: "configure", choice },
    { do: "load", file: "../offline.phx" },
  ])
    await bare.evaluate(({ say }, action) => say({ type: "act", action }), action);
  const denials = () =>
    bare.evaluate(({ texts, say }) => say({ type: "ready" }) || texts.flatMap(({ reason }) => reason ?? []));
  await until(
    "two denials",
    async () => (await denials()).join() === "that map is not on offer,there is no such saved match",
  );

  const [{ players, map }] = fixture.run("replay", "info", (await program.event("recording")).file, "--log", "off");
  assert.deepEqual(
    [map, players.map(({ name, team }) => `${name} ${team}`)],
    ["crossroads", ["Ada 0", "turtle 0", "hard 1", "hard (2) 1"]],
  );
});

test("a stopped match is offered again, with what the player had scouted", async (t) => {
  const fixture = fixtureFor(t);
  const first = await fixture.play(
    browser,
    ...fixture.rules([
      ["speed = 3.0\nhealth = 120", "speed = 12\nhealth = 9000"],
      ['"aggressive"\n', '"hold_fire"\n'],
    ]),
  );
  const [home, enemy] = (await pageState(first.page, "opening")).map.starts;
  const ghosts = async (page) =>
    (await pageState(page, "dots"))?.filter(({ owner, mood }) => owner === 1 && mood === "remembered").length;
  await first.page.locator("#pace").selectOption("4");
  await click(first.page, (await own(first.page, "soldier"))[0].pixel);
  await click(first.page, await onMinimap(first.page, enemy), "right");
  const isAtBase = ({ at }) => Math.hypot(at.x - enemy.x, at.y - enemy.y) < 7;
  await until("the enemy's base", async () => (await header(first.page)).inspected.some(isAtBase));
  await click(first.page, await onMinimap(first.page, home), "right");
  await until("buildings in the fog", () => ghosts(first.page));
  const stoppedAt = await tickOf(first.page);
  await first.page.goto("about:blank");
  first.program.child.kill("SIGINT");
  await once(first.program.child, "close");

  const page = await fixture.open(browser, await fixture.start("play").url());
  await page.locator("#unfinished", { hasText: /Stopped at 0:\d\d on duel, with player 0 and turtle/ }).waitFor();
  await page.locator("#continue-newest").click();
  await until("the same match", async () => (await tickOf(page)) > stoppedAt);
  await until("the scouted buildings", () => ghosts(page));

  // Once it is decided, its earlier replay is not offered any more.
  await surrender(page);
  await page.locator("#result-new-match").click();
  await page.locator("#lobby-load").click();
  await page.locator("#stored", { hasText: "There is no saved or unfinished match." }).waitFor();
});

test("Restart keeps the seed, Play again draws a new one, and every match keeps its replay", async (t) => {
  const fixture = fixtureFor(t);
  const { program, page } = await fixture.play(browser);
  const files = () => program.events.filter(({ event }) => event === "recording").map(({ file }) => file);
  await until("some play", async () => (await tickOf(page)) > 5);
  await page.keyboard.press("F10");
  await page.locator("#banner", { hasText: "Paused" }).waitFor();
  await page.locator("#restart").click();
  await until("a second match", () => files().length === 2);
  await page.locator("#menu").waitFor({ state: "hidden" });
  await surrender(page);
  await page.locator("#review").click();
  await page.locator("#end-review").click();
  await page.locator("#play-again").click();
  await until("a third match", async () => files().length === 3 && (await units(page)).length > 0);
  assert.ok(await page.locator("#result").isHidden());

  const seeds = files().map((file) => fixture.run("replay", "info", file, "--log", "off")[0].seed);
  assert.ok(seeds[0] === seeds[1] && seeds[1] !== seeds[2], `${seeds}`);
  assert.equal(fixture.run("verify", files()[0])[0].aborted, "the player left it");
});

test("closing the last tab pauses an offline match, and a reload does not", async (t) => {
  const fixture = fixtureFor(t);
  const { program, page } = await fixture.play(browser);
  const second = await fixture.open(browser, await program.url());
  await page.close();
  await second.reload();
  const before = await until("a frame", () => tickOf(second));
  await until("the match to go on", async () => (await tickOf(second)) > before + 10);
  await second.close();
  await sleep(4000);
  const third = await fixture.open(browser, await program.url());
  await third.locator("#banner", { hasText: "Paused" }).waitFor();
});
