// The bytes of a frame, and the page's script time for one, with few and with many units in view.
// It exits with 1 if either grows faster than the units do.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Fixture, header, launch, until } from "./harness.js";

const COUNTS = [1000, 3000, 10_000, 50_000];
const SECONDS = 6;

/** Two blocks that march across an open map, which is as crowded at every count. */
function record(fixture, count) {
  const columns = Math.ceil(Math.sqrt(count / 2));
  const side = 3 * columns + 60;
  writeFileSync(
    join(fixture.folder, "open.map"),
    `type octile\nheight ${side}\nwidth ${side}\nmap\n${`${".".repeat(side)}\n`.repeat(side)}`,
  );
  const army = (player, x) => `
    [[spawn]]
    name = "${player}"
    player = ${player}
    block = { from = [${x}.5, 10.5], count = ${count / 2}, columns = ${columns} }
    [[order]]
    units = ["${player}"]
    do = "move"
    to = [${x + columns / 2}, ${side - columns / 2 - 10}]
    formation = "keep"`;
  writeFileSync(
    join(fixture.folder, "march.toml"),
    `map = "open.map"\nticks = 240\n${army(0, 10)}\n${army(1, side - columns - 10)}\n`,
  );
  fixture.run("sim", "march.toml", "--record", "march.phx");
}

async function measure(browser, count) {
  const fixture = new Fixture();
  try {
    record(fixture, count);
    const page = await fixture.open(browser, await fixture.start("view", "march.phx").url(), {
      viewport: { width: 1920, height: 1080 },
    });
    const surveyed = () => page.evaluate(async () => (await import(`${location.href}state.js`)).state.survey?.done);
    await until(
      "all units, and a quiet machine",
      async () => (await header(page)).count === count && (await surveyed()) === 240,
    );
    await page.keyboard.press("Space");
    await sleep(1500);

    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable");
    const scriptMs = async () =>
      1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ScriptDuration").value;
    const tally = await page.evaluateHandle(async () => {
      const { on, state } = await import(`${location.href}state.js`);
      const tally = { frames: 0, bytes: 0, units: 0, pictures: 0 };
      on(["frame"], () =>
        Object.assign(tally, {
          frames: tally.frames + 1,
          bytes: tally.bytes + state.frame.ids.buffer.byteLength,
          units: tally.units + state.frame.count,
        }),
      );
      // A picture is counted where it begins, so that a turn of the loop in which nothing is drawn is none.
      const context = document.getElementById("field").getContext("2d");
      const clear = context.clearRect.bind(context);
      context.clearRect = (...area) => (tally.pictures++, clear(...area));
      return tally;
    });
    const before = await scriptMs();
    await sleep(1000 * SECONDS);
    const [{ frames, bytes, units, pictures }, after] = [await tally.jsonValue(), await scriptMs()];
    return {
      units: units / frames,
      bytes: bytes / frames,
      ms: (after - before) / pictures,
      frames: frames / SECONDS,
      pictures: pictures / SECONDS,
    };
  } finally {
    await fixture.close();
  }
}

const browser = await launch();
const rows = [];
console.log("| Units in view | Bytes a frame | Script time a picture | Frames a second | Pictures a second |");
try {
  for (const count of COUNTS) {
    const row = await measure(browser, count);
    rows.push(row);
    console.log(
      `| ${row.units} | ${row.bytes.toFixed(0)} | ${row.ms.toFixed(2)} ms | ${row.frames.toFixed(0)} | ${row.pictures.toFixed(0)} |`,
    );
  }
} finally {
  await browser.close();
}
const [units, bytes, time] = ["units", "bytes", "ms"].map((name) => rows.at(-1)[name] / rows[0][name]);
console.log(
  `${units.toFixed(0)} times the units: ${bytes.toFixed(1)} times the bytes, and ${time.toFixed(1)} times the script time`,
);
process.exitCode = bytes <= units && time <= units ? 0 : 1;
