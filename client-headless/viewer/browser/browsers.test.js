// The main flows, in each browser that the page supports.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";

import {
  ROOT,
  click,
  dragAround,
  freePlot,
  header,
  launch,
  own,
  fixtureFor,
  say,
  surrender,
  until,
} from "./harness.js";

for (const name of ["chromium", "firefox"]) {
  describe(name, async () => {
    const browser = await launch(name);
    after(() => browser.close());

    test("an offline match is played, saved and loaded", async (t) => {
      const fixture = fixtureFor(t);
      const match = await fixture.play(browser);
      const { page } = match;
      const [hall] = await own(page, "hall");
      await dragAround(page, await own(page, "worker"));
      await page.keyboard.press("b");
      await page.keyboard.press("h");
      await click(page, await freePlot(page, hall, 2));
      await own(page, "house");
      await page.locator("#show-menu").click();
      await page.locator("#save").click();
      await page.locator("#log li", { hasText: /Saved as .*offline-1\.save/ }).waitFor();
      await page.locator("#banner").waitFor({ state: "hidden" });

      await click(page, hall.pixel);
      await page.getByRole("button", { name: "worker", exact: true }).click();
      await page.locator("#stock", { hasText: /^70 gold/ }).waitFor();
      const { tick } = await header(page);
      await until("the order's turn", async () => (await header(page)).tick > tick + 2);
      await page.locator("#show-menu").click();
      await page.locator("#show-load").click();
      await page.getByLabel("Load offline-1.save").click();
      await page.locator("#stock", { hasText: /^120 gold/ }).waitFor();
      await own(page, "house");
      await page.locator("#banner").waitFor({ state: "hidden" });

      // The match that was left has gone another way than the save, and so is still on offer.
      await page.locator("#show-menu").click();
      await page.locator("#show-load").click();
      await page.getByLabel("Load offline.phx").waitFor();

      const viewer = await fixture.open(browser, await fixture.start("view", "phalanx-replays/offline-1.save").url());
      await viewer.locator("#banner", { hasText: "This is a saved match." }).waitFor();
    });

    test("a hosted match is played and watched to its result", async (t) => {
      const fixture = fixtureFor(t);
      const host = fixture.host("--bots", "1", "--spectator-delay", "1");
      const { url, spectator_url } = await host.event("listening");
      const watcher = await fixture.open(browser, await fixture.start("watch", spectator_url).url());
      const page = await fixture.open(browser, await fixture.start("play", url, "--name", "Ada", "--seat", "0").url());
      await until("the start", async () => (await header(page)).tick > 0);
      await page.keyboard.press("F2");
      await page.locator("#details", { hasText: "2 selected" }).waitFor();
      await click(page, { x: 700, y: 300 }, "right");
      await say(page, "hello");
      await watcher.locator("#log li", { hasText: "Ada: hello" }).waitFor();
      await surrender(page);
      await page.locator("#verdict", { hasText: "Defeat" }).waitFor();
      await watcher.locator("#conclusion", { hasText: "won by a surrender" }).waitFor();
      const lines = fixture.run("replay", "dump", (await host.event("match_ended")).replay);
      assert.deepEqual(
        lines.filter(({ player, command }) => player === 0 && command).map(({ command }) => command.do),
        ["move"],
      );
    });

    test("a replay has charts and battles, and shows its result at the end", async (t) => {
      const fixture = fixtureFor(t);
      const file = join(ROOT, "replays/golden/duel.phx");
      const [verified] = fixture.run("verify", file);
      const page = await fixture.open(browser, await fixture.start("view", file).url());
      await page.locator("#show-result").click();
      await page.locator("#kept", { hasText: "lead to this result" }).waitFor();
      await page.locator("#close-result").click();
      await page.locator("#charts canvas").first().hover();
      assert.equal(await page.locator("#chart-values li").count(), 2);
      assert.ok((await page.locator("#marks .battle").count()) > 0);

      await page.locator("#scrubber").fill(`${verified.ticks - 10}`);
      await page.keyboard.press("Space");
      await page.locator("#result[open]", { hasText: /won by elimination.*points/s }).waitFor();
      assert.equal(await page.locator("#hash").textContent(), verified.hash);
    });
  });
}
