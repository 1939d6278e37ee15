// A browser client in a club, as a spectator, and after a desync.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, test } from "node:test";

import { fixtureFor, header, launch, pageState, surrender, until } from "./harness.js";
import { goesOn, offeredReplay, visit } from "./web_harness.js";

const browser = await launch();
after(() => browser.close());

const button = (page, name) => page.getByRole("button", { name, exact: true });

async function signIn(page, name) {
  await page.locator("#sign-in-name").fill(name);
  await button(page, "Connect").click();
  await page.getByText(`You are ${name}`).waitFor();
  return page;
}

test("two browsers meet in a room, play through a reload, and only they get the history's link", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.start("serve", "--listen", "127.0.0.1:0", "--club", "--web");
  const { url } = await host.event("web_listening");
  const enter = async (name) => signIn(await visit(fixture, browser, url), name);
  const [ada, bo] = [await enter("Ada"), await enter("Bo")];
  await ada.getByLabel("Title", { exact: true }).fill("Final");
  await button(ada, "Create a room").click();
  await button(bo, "Join Final").click();
  await until("both members", async () => (await pageState(ada, "club")).view.room?.members.length === 2);
  for (const page of [ada, bo]) await button(page, "Ready").click();
  await goesOn(bo);
  await bo.reload();
  await goesOn(bo);
  await surrender(bo);
  await ada.locator("#result", { hasText: "Victory" }).waitFor();
  const end = await host.event("match_ended");
  assert.ok((await offeredReplay(ada)).equals(readFileSync(resolve(fixture.folder, end.replay))));

  const showHistory = async (page) => {
    await button(page, "Leaderboard").click();
    await page.locator("#ratings").getByRole("button", { name: "Ada" }).click();
    await page.locator("#ratings", { hasText: "Won" }).waitFor();
    return page.getByRole("link", { name: "Replay", exact: true });
  };
  await button(ada, "Back to the room").click();
  await until("the rating", async () => (await pageState(ada, "club")).view.me.ratings.duel.matches === 1);
  const link = await (await showHistory(ada)).getAttribute("href");
  assert.equal(await (await showHistory(await enter("Cy"))).count(), 0);

  const replay = await visit(fixture, browser, `${link}&tick=${end.ticks}`);
  await replay.locator("#verification", { hasText: "Consistent, signed by" }).waitFor();
  await until("the linked tick", async () => (await header(replay))?.hash === end.hash);
  const guessed = await visit(fixture, browser, link.replace(/replay_key=\w+/, `replay_key=${"0".repeat(32)}`));
  await guessed.locator("#banner", { hasText: /the replay takes the token/i }).waitFor();
});

test("a browser's key can be saved for the program, and taken to another browser", async (t) => {
  const fixture = fixtureFor(t);
  const { url } = await fixture.start("serve", "--listen", "127.0.0.1:0", "--club", "--web").event("web_listening");
  const first = await signIn(await visit(fixture, browser, url), "Ada");
  const { key } = (await pageState(first, "club")).view.me;
  await button(first, "Name and key").click();
  const [download] = await Promise.all([first.waitForEvent("download"), button(first, "Save it").click()]);
  fixture.run("identity", "import", await download.path());
  assert.equal(fixture.run("identity")[0].key, key);

  const second = await visit(fixture, browser, url);
  const file = join(fixture.folder, "notes.txt");
  writeFileSync(file, "no key");
  await second.locator("#key-file").setInputFiles(file);
  await second.getByText("That file holds no key").waitFor();
  writeFileSync(file, `\ufeff${readFileSync(await download.path(), "utf8").trim()}\r\n`);
  await second.locator("#key-file").setInputFiles(file);
  await second.getByText("You are Ada").waitFor();
});

test("a spectator's link shows the match, and a password is asked for", async (t) => {
  const fixture = fixtureFor(t);
  fixture.env.PHALANX_PASSWORD = "sesame";
  const host = fixture.host("--web", "--bots", "2", "--spectator-delay", "0");
  const page = await visit(fixture, browser, (await host.event("listening")).spectator_link);
  await page.locator("#join-password").fill("sesame");
  await page.keyboard.press("Enter");
  await goesOn(page);
  assert.equal((await pageState(page, "opening")).me, null);
});

test("a browser whose state goes wrong is diagnosed and repaired", async (t) => {
  const fixture = fixtureFor(t);
  const GOLD = 987_654;
  const host = fixture.host(
    "--web",
    "--bots",
    "1",
    "--bot-strategy",
    "turtle",
    ...fixture.rules([[/^gold = 200/m, `gold = ${GOLD}`]]),
  );
  const page = await visit(fixture, browser, (await host.event("listening")).link, "Ada");
  await goesOn(page);
  await page.workers()[0].evaluate(async (gold) => {
    const { MODULE } = await import("/runtime.js");
    const { memory } = await (await import(`/${MODULE.script}`)).default();
    const words = new Uint32Array(memory.buffer);
    for (let at = words.indexOf(gold); at >= 0; at = words.indexOf(gold, at)) words[at]++;
  }, GOLD);
  assert.match((await host.event("desync_report")).finding, /gold/);
  await goesOn(page);
  await until("the repair", async () => (await header(page)).detail.players[0].gold === GOLD);
  await surrender(page);
  await page.locator("#result", { hasText: "Defeat" }).waitFor();
});
