// A club night from finding the host to its restart. It runs under scripts/lan.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";

import { call, fixtureFor, header, launch, pageState, surrender, until } from "../harness.js";

assert.ok(process.env.PHALANX_TEST_LAN, "run this with scripts/lan, so that nothing reaches a real network");
const browser = await launch();
after(() => browser.close());

const MAP = "octagon";
const NAMES = ["Ada", "Bo", "Cy", "<i>Di</i>"];
const button = (page, name) => page.getByRole("button", { name, exact: true });
const list = (page, name) => page.getByRole("combobox", { name, exact: true });
const viewOf = async (page) => (await pageState(page, "club")).view;

/** Starts `phalanx play` without a URL, with a key of its own, and picks the host on the start screen. */
async function findHost(fixture, number) {
  const program = fixture.start("play", "--identity", `${number}.key`, "--out", `replays-${number}`);
  const page = await fixture.open(browser, await program.url(), { viewport: { width: 1024, height: 700 } });
  await button(page, "Join Tuesday club").click();
  return page;
}

async function signIn(page, name) {
  await page.locator("#sign-in-name").fill(name);
  await button(page, "Connect").click();
}

/** Waits until every page has the room as the first one has it, once that fulfils a condition. */
function allSee(pages, what, condition) {
  return until(what, async () => {
    const rooms = await Promise.all(pages.map(async (page) => (await viewOf(page)).room));
    return rooms.every((room) => room?.revision === rooms[0]?.revision && condition(room));
  });
}

/** Waits for the match to run everywhere, and has some players give it up. */
async function play(pages, losers) {
  for (const page of pages) {
    await until(
      "the start",
      async () => (await pageState(page, "status")).phase === "running" && (await header(page))?.tick > 0,
    );
    await page.locator("#club").waitFor({ state: "hidden" });
  }
  for (const page of losers) await surrender(page);
  for (const page of pages) {
    const verdict = losers.includes(page) ? "Defeat" : "Victory";
    await page.locator("#result", { hasText: new RegExp(`${verdict}.*The replay is saved`, "s") }).waitFor();
  }
}

async function leaderboardOf(page) {
  await button(page, "Leaderboard").click();
  await button(page, "Teams").click();
  await page.locator("#ratings-table tr").nth(NAMES.length).waitFor();
  const rows = await page
    .locator("#ratings-table tr:has(td)")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
  await page.locator("#close-ratings").click();
  return Object.fromEntries(rows.map(([, name, ...figures]) => [name, figures.map(Number)]));
}

test("four people find a host, set a room up, play twice, and are the same people after a restart", async (t) => {
  const fixture = fixtureFor(t);
  fixture.env.PHALANX_NO_MDNS = "";
  const serve = () => fixture.start("serve", "--club", "--listen", "0.0.0.0:7777", "--lan-name", "Tuesday club");
  const host = serve();
  const pages = [];
  for (const [number, name] of NAMES.entries()) {
    const page = await findHost(fixture, number);
    if (number === 1) {
      await signIn(page, "\u0410da");
      await page.getByText(`looks like "Ada", which belongs to another player`).waitFor();
    }
    await signIn(page, name);
    await page.getByText(`You are ${name}`).waitFor();
    pages.push(page);
  }
  const [ada, bo, cy, di] = pages;
  await ada.getByText("4 online").waitFor();

  await ada.getByLabel("Title", { exact: true }).fill("Cup <final>");
  await ada.getByLabel("Room password").fill("sesame");
  await button(ada, "Create a room").click();
  await list(ada, "Seats").selectOption("4");
  for (const page of [bo, cy, di]) {
    await button(page, "Join Cup <final>").click();
    await page.getByLabel("It takes a password").fill("sesame");
    await page.keyboard.press("Enter");
    await page.locator("#room").waitFor();
  }
  assert.ok(await list(bo, "Map").isDisabled());
  await allSee(pages, "four members", (room) => room.members.length === 4);
  await button(ada, "Add a bot").click();
  await allSee(pages, "the bot", (room) => room.seats[4]?.occupant.bot);
  await list(ada, "Map").selectOption(MAP);
  await di.getByLabel(`The map ${MAP}`).waitFor();
  await list(ada, "Team of seat 4").selectOption("0");
  for (const [seat, team] of [
    [1, 0],
    [2, 1],
    [3, 1],
  ]) {
    await list(pages[seat], `Team of seat ${seat}`).selectOption(`${team}`);
    await allSee(pages, "the team", (room) => room.seats[seat].team === team);
  }
  await list(bo, "Colour of seat 1").selectOption({ label: "Violet" });
  await allSee(pages, "the colour", (room) => room.seats[1].colour === 9);
  await button(ada, "Ready").click();
  await cy.locator(".is-ready").waitFor();
  await list(bo, "handicap of seat 1").selectOption("20%");
  await allSee(
    pages,
    "the handicap, and nobody ready",
    (room) => room.seats[1].choices.handicap && room.members.every((it) => !it.is_ready),
  );
  for (const page of pages) await button(page, "Ready").click();
  await ada.getByText(/The match starts in \d/).waitFor();

  await play(pages, [cy, di]);
  assert.equal(await call(di, "draw/palette.js", "colourOf", 1), "#8a2be2");
  const { map, players } = fixture.run("replay", "info", (await host.event("match_ended")).replay)[0];
  assert.deepEqual(
    [map, players.map(({ team }) => team), players[1].options],
    [MAP, [0, 0, 1, 1, 0], { handicap: "20%" }],
  );
  await button(di, "Back to the room").click();
  await di.getByLabel("Message").fill("gg <script>");
  await di.keyboard.press("Enter");
  const first = await leaderboardOf(di);
  assert.ok(first.Ada[0] > first.Cy[0] && first.Ada[0] > 1000, JSON.stringify(first));

  await ada.locator("#rematch").click();
  await ada.getByText("gg <script>").waitFor();
  for (const page of [bo, cy]) await page.locator("#rematch").click();
  await di.locator("#ready", { hasText: "Rematch" }).click();
  await play(pages, [cy, di]);
  await button(ada, "Back to the room").click();
  await until("the second rating", async () => (await viewOf(ada)).me.ratings.teams.matches === 2);
  const second = await leaderboardOf(ada);
  assert.ok(second.Bo[0] > first.Bo[0], JSON.stringify(second));
  assert.deepEqual(
    [second.Bo.slice(1), second[NAMES[3]].slice(1)],
    [
      [2, 2],
      [2, 0],
    ],
  );

  host.child.kill("SIGKILL");
  await once(host.child, "exit");
  await ada.getByText("The connection is lost").waitFor();
  await serve().event("club_listening");
  await ada.getByText("You are Ada").waitFor();
  await allSee(
    pages,
    "everybody back in the room",
    (room) => room.members.filter((it) => it.is_connected).length === 4,
  );
  assert.deepEqual(await leaderboardOf(ada), second);
  // A new program with the same key is asked for no name, and one with another key can't have it.
  await (await findHost(fixture, 2)).getByText("You are Cy").waitFor();
  const stranger = await findHost(fixture, 4);
  await signIn(stranger, "Bo");
  await stranger.getByText(`the name "Bo" belongs to another player`).waitFor();
});
