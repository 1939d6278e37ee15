// A hosted match's chat, pauses and surrenders, for players and spectators, also over a bad connection.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";

import { click, header, launch, own, pageState, fixtureFor, say, selected, surrender, until } from "./harness.js";
import { lossyLink } from "./lossy_link.js";

const browser = await launch();
after(() => browser.close());

const tickOf = async (page) => (await header(page)).tick;
const logged = (page, hasText) => page.locator("#log li", { hasText }).waitFor();

async function twoPlayers(fixture, url, options) {
  const programs = ["Ada", "Bo"].map((name, seat) => fixture.start("play", url, "--name", name, "--seat", `${seat}`));
  const pages = [];
  for (const program of programs) pages.push(await fixture.open(browser, await program.url(), options));
  for (const page of pages) await until("the start", async () => (await tickOf(page)) > 0);
  return pages;
}

test("a match is played through 100 ms of delay each way and 5% loss", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host("--bots", "1", "--seed", "1");
  const { url, counts } = await lossyLink(t, await host.url(), { delayMs: 100, loss: 0.05 });
  const page = await fixture.open(browser, await fixture.start("play", url, "--seat", "0").url());
  await page.locator("#lobby").waitFor({ state: "hidden" });
  await page.locator("#ping", { hasText: /ping [2-9]\d\d ms/ }).waitFor();
  const seen = await page.evaluateHandle(async () => {
    const { on, state } = await import(`${location.href}state.js`);
    const seen = [];
    const figures = () => [
      state.frame.header.detail.players[0].gold,
      parseInt(document.getElementById("stock").textContent),
    ];
    on(["frame"], () => seen.at(-1) !== figures().join() && seen.push(figures().join()));
    return seen;
  });
  await click(page, (await own(page, "hall"))[0].pixel);
  await page.getByRole("button", { name: "worker", exact: true }).click();
  // Whether or not a frame comes before the turn, the cost is never counted twice.
  await until("the order's turn", async () => (await seen.jsonValue()).includes("150,150"));
  assert.match((await seen.jsonValue()).join(" "), /^200,200 (200,150 )?150,150$/);

  await page.keyboard.press("F2");
  await page.locator("#details", { hasText: "2 selected" }).waitFor();
  for (let order = 0; order < 30; order++) await click(page, { x: 300 + 10 * order, y: 200 }, "right");
  await say(page, "gl hf");
  await logged(page, /gl hf$/);
  await until("every order's turn", async () => (await header(page)).pending.length === 0 && counts.lost >= 10);
  await surrender(page);
  await page.locator("#result", { hasText: /Defeat.*The replay is saved/s }).waitFor();
  const { replay } = await host.event("match_ended");
  const commands = fixture.run("replay", "dump", replay).filter(({ player, command }) => player === 0 && command);
  assert.deepEqual(
    commands.map(({ command }) => command.do),
    ["train", ...Array(30).fill("move")],
  );
});

test("chat that is typed while reconnecting is delivered, and after the result the page says why it is not", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host("--players", "4", "--bots", "2", "--teams", "0,1,0,1");
  const url = await host.url();
  const [ada, bo] = await twoPlayers(fixture, url);

  await ada.keyboard.press("Enter");
  await ada.locator("#audience").click();
  await ada.keyboard.type("secret");
  await ada.keyboard.press("Enter");
  await logged(ada, /Ada \(team\): secret$/);
  await ada.keyboard.press("Enter");
  await ada.locator("#audience", { hasText: "To team" }).click();
  await ada.keyboard.press("Escape");
  assert.ok(await ada.locator("#chat").isHidden());
  await ada.keyboard.press("F2");
  await until("the keyboard to work", async () => (await selected(ada)).length === 2);

  await ada.keyboard.press("Enter");
  await ada.keyboard.type("too early");
  host.child.kill("SIGKILL");
  await ada.keyboard.press("Enter");
  await ada.locator("#banner", { hasText: "Reconnecting" }).waitFor();
  await say(ada, "still there?");
  await logged(ada, "still there? Waiting for the connection");
  const restarted = fixture.start("serve", "--once", "--listen", new URL(url).host);
  await logged(ada, /Ada: still there\?$/);
  await logged(ada, "too early Not delivered: the connection was lost");
  assert.doesNotMatch(await bo.locator("#log").textContent(), /secret/);

  restarted.child.kill("SIGKILL");
  const { page } = await fixture.play(browser);
  await surrender(page);
  await page.locator("#close-result").click();
  await say(page, "gg");
  await logged(page, "gg Not delivered: the match is over.");
});

test("a pause counts down, and a surrender during another's pause shows at once", async (t) => {
  const fixture = fixtureFor(t);
  const [ada, bo] = await twoPlayers(fixture, await fixture.host().url());
  await ada.keyboard.press("F9");
  const banner = bo.locator("#banner", { hasText: /Ada has paused the match\. It goes on in \d:\d\d/ });
  const first = await banner.textContent();
  await until("the countdown", async () => (await banner.textContent()) !== first);
  await surrender(bo);
  await bo.locator("#banner", { hasText: "You surrendered, which takes effect when the match goes on." }).waitFor();
  await ada.locator("#banner", { hasText: /Paused\. It goes on in .* Bo surrendered/ }).waitFor();
  await ada.keyboard.press("F9");
  await ada.locator("#verdict", { hasText: "Victory" }).waitFor();
});

test("a spectator sees its delay, a pause, the players as they were, and the end at pace", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.host("--spectator-delay", "6");
  const { url, spectator_url } = await host.event("listening");
  const small = { viewport: { width: 1024, height: 600 } };
  const watcher = await fixture.open(browser, await fixture.start("watch", spectator_url).url(), small);
  const [ada, bo] = await twoPlayers(fixture, url, small);
  await watcher.locator("#delay", { hasText: "6 s behind" }).waitFor();
  await until("the picture", async () => (await tickOf(watcher)) > 10);

  await ada.keyboard.press("F9");
  await watcher.locator("#banner", { hasText: "A player has paused the match." }).waitFor();
  await ada.locator("#banner", { hasText: "Press F9 to resume" }).waitFor();
  await ada.keyboard.press("F9");
  await watcher.locator("#banner").waitFor({ state: "hidden" });

  host.child.kill("SIGKILL");
  await once(host.child, "close");
  await watcher.locator("#banner", { hasText: "Reconnecting" }).waitFor();
  assert.doesNotMatch(await watcher.locator("#banner-text").textContent(), /orders/);
  const stoppedAt = await tickOf(watcher);
  fixture.start("serve", "--once", "--listen", new URL(url).host);
  await until("the picture to go on", async () => (await tickOf(watcher)) > stoppedAt + 5);
  assert.deepEqual(
    (await pageState(watcher, "status")).seats.map(({ connected }) => connected),
    [true, true],
  );

  const ticks = await watcher.evaluateHandle(async () => {
    const { on, state } = await import(`${location.href}state.js`);
    const ticks = new Map();
    on(["frame"], () => ticks.set(state.frame.header.tick, performance.now()));
    return ticks;
  });
  await surrender(bo);
  await watcher.locator("#verdict", { hasText: "Ada won" }).waitFor();
  const { ticks: last } = (await pageState(watcher, "status")).end;
  // A slow machine can only make this longer.
  const tailMs = await ticks.evaluate(
    (ticks, from) => performance.now() - [...ticks].findLast(([tick]) => tick <= from)[1],
    last - 100,
  );
  assert.ok(tailMs > 4500, `the last 5 s took ${tailMs} ms`);
  await watcher.locator("#review").waitFor();
});

test("a quick match is played from a host's URL, and a vote hands a leaver's seat to a bot", async (t) => {
  const fixture = fixtureFor(t);
  const { url } = await fixture.start("serve", "--club", "--listen", "127.0.0.1:0").event("club_listening");
  const programs = ["Ada", "Bo"].map((name) => fixture.start("play", url, "--name", name, "--identity", name));
  const pages = [];
  for (const program of programs) pages.push(await fixture.open(browser, await program.url()));
  for (const page of pages) await page.getByRole("button", { name: "1 v 1" }).click();
  const [ada, bo] = pages;
  await until("the start", async () => (await header(ada))?.tick > 0);
  await bo.close();
  programs[1].child.kill("SIGKILL");
  await ada.locator("#players-panel summary").click();
  await ada.getByRole("button", { name: "Call a vote: Let a bot play for Bo?" }).click();
  await logged(ada, "Bo is to be replaced by a bot, by a vote.");
  await ada.locator("#players", { hasText: /Bo\s*bot/ }).waitFor();
});
