// Browsers as clients of a host, with the game's module in a worker.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { click, fixtureFor, header, launch, own, pageState, surrender, until } from "./harness.js";
import { freePort, goesOn, launchThrottling, visit } from "./web_harness.js";

/** How long the tab is in the background. Several certificates come and go in that time. */
const HIDDEN_S = Number(process.env.HIDDEN_S ?? 7);

for (const name of ["chromium", "firefox"]) {
  const browser = await launch(name);
  after(() => browser.close());

  for (const transport of ["webtransport", "websocket"]) {
    test(`${name} plays over ${transport} through a hidden tab, a reload, a new certificate and a restart, to the host's hash`, async (t) => {
      const throttling = await launchThrottling(t, name);
      const fixture = fixtureFor(t);
      const options = ["--listen", `127.0.0.1:${await freePort()}`, "--once", "--web", "--web-rotation", "3"];
      const serve = () =>
        fixture.start(
          "serve",
          ...options,
          "--players",
          "3",
          "--bots",
          "1",
          "--teams",
          "0,1,1",
          "--bot-strategy",
          "turtle",
        );
      const first = serve();
      const { url, link } = await first.event("listening");
      const native = fixture.start("bot", url, "--seat", "1", "--strategy", "turtle");
      const page = await visit(fixture, throttling, `${link}&transport=${transport}`, "Ada");
      await goesOn(page);
      await click(page, (await own(page, "hall"))[0].pixel);
      await page.getByRole("button", { name: "worker", exact: true }).click();
      await until("the order's turn", async () => (await header(page)).detail.players[0].gold < 200);

      const cover = (
        await Promise.all([
          page.context().waitForEvent("page"),
          page.evaluate(() => void open("about:blank", "", "noopener")),
        ])
      )[0];
      await until("the tab to be hidden", () => page.evaluate(() => document.hidden));
      const { tick } = await header(page);
      await sleep(1000 * HIDDEN_S);
      await cover.close();
      await page.bringToFront();
      await until("the hidden ticks", async () => (await header(page)).tick > tick + 19 * HIDDEN_S);
      assert.ok(
        !first.events.some(({ event }) => event === "player_left"),
        "neither that nor a new certificate drops it",
      );
      await page.reload();
      await goesOn(page);
      first.child.kill("SIGKILL");
      await once(first.child, "exit");
      const second = serve();
      await second.event("outage_ended");
      await goesOn(page);

      await surrender(page);
      const end = await second.event("match_ended");
      await page.locator("#review").click();
      await until("the replay's check", async () => (await pageState(page, "status")).is_verified);
      assert.equal((await pageState(page, "status")).end.hash, end.hash);
      assert.deepEqual([(await native.event("match_ended")).hash, end.players[0].name], [end.hash, "Ada"]);
      assert.ok(![...first.events, ...second.events].some(({ event }) => event === "desync"));
      assert.equal(fixture.run("verify", end.replay)[0].hash, end.hash);

      if (second.child.exitCode === null) await once(second.child, "exit");
      await fixture.start("serve", "--web", ...options.slice(0, 2)).event("listening");
      await page.reload();
      await page.locator("#verification", { hasText: "Consistent, signed by" }).waitFor();
    });

    test(`${name} refuses a host with another key over ${transport}, and says nothing to it`, async (t) => {
      const fixture = fixtureFor(t);
      const host = fixture.start("serve", "--listen", "127.0.0.1:0", "--once", "--web");
      const link = (await host.event("listening")).link.replace(/host=\w+/, `host=${"ab".repeat(32)}`);
      const page = await visit(fixture, browser, `${link}&transport=${transport}`, "Ada");
      await page.locator("#banner", { hasText: /refusing the host: its fingerprint is/i }).waitFor();
      assert.ok(!host.events.some(({ event }) => event === "player_joined"));
    });
  }
}
