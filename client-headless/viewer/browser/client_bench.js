// What a client in a browser costs beside a native one: its download, its simulation, its turns' delay, and the host's CPU.
// It needs Linux, and exits with 1 if a target is missed.

import { cpSync, readFileSync, readdirSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { Fixture, ROOT, launch, pageState, until } from "./harness.js";
import { lossyLink } from "./lossy_link.js";
import { freePort, serveFolder, visit } from "./web_harness.js";

const TICK_MS = 50;
const LINE = { delayMs: 40, jitterMs: 20, loss: 0.05 };
const DELAY_SECONDS = 120;
const [CPU_CLIENTS, CPU_SECONDS] = [4, 10];

const browser = await launch();

function report(what, figures, value, target) {
  const isMissed = target !== undefined && !(value <= target);
  console.log(`| ${what} | ${figures} | ${value.toFixed(2)}${isMissed ? ", missed" : ""} | ${target ?? ""} |`);
  if (isMissed) process.exitCode = 1;
}

/** Runs a measurement with a fixture, and with a stand-in for the test that helpers close with. */
async function withFixture(measure) {
  const [fixture, closers] = [new Fixture(), []];
  try {
    return await measure(fixture, { after: (close) => closers.push(close) });
  } finally {
    closers.forEach((close) => close());
    await fixture.close();
  }
}

/** Stops a page's drawing, which would take the cores from what is measured, and notes when each tick reaches it. */
function recordTicks(page) {
  return page.evaluateHandle(async () => {
    const [{ on, state }, { acknowledge }] = await Promise.all(
      ["state", "socket"].map((name) => import(`${location.pathname}${name}.js`)),
    );
    const shownAt = [];
    window.requestAnimationFrame = () => 0;
    on(["frame"], () => {
      while (shownAt.length <= state.frame.header.tick) shownAt.push(performance.timeOrigin + performance.now());
    });
    on(["frame", "status"], () => setTimeout(acknowledge));
    setInterval(acknowledge, 20);
    return shownAt;
  });
}

async function measureDownload(fixture) {
  const host = fixture.host("--web", "--bots", "1");
  const { link } = await host.event("listening");
  const context = await browser.newContext();
  fixture.contexts.push(context);
  const urls = new Set();
  context.on("request", (request) => urls.add(request.url()));
  const page = await context.newPage();
  await page.goto(link);
  await page.locator("#join-name").press("Enter");
  await host.event("match_started");
  for (const [what, codings, target] of [
    ["The download, MB", "gzip, br", 2.5],
    ["The same over plain http, where browsers take only gzip", "gzip"],
  ]) {
    const sizeOf = (url) =>
      new Promise((done) => get(url, { headers: { "accept-encoding": codings } }, done)).then(buffer);
    const sizes = await Promise.all([...urls].map(sizeOf));
    report(what, `${urls.size} files`, sizes.reduce((sum, { length }) => sum + length, 0) / 1e6, target);
  }
}

/** The time from a replay's first status until it is verified, at best of three. The page also makes its charts meanwhile. */
async function measureSimulation(fixture, test) {
  fixture.run("site", "site");
  cpSync(join(ROOT, "replays/golden"), join(fixture.folder, "golden"), { recursive: true });
  const address = await serveFolder(test, fixture.folder);
  fixture.run("ladder", "--matches", "2", "--bot", "economic", "--bot", "turtle", "--out", "ladder");
  const matches = readdirSync(join(fixture.folder, "ladder")).map((name) => `ladder/${name}`);
  for (const file of [...matches, "golden/duel.phx", "golden/crowd.phx"]) {
    const [native, inBrowser] = [[], []];
    for (let round = 0; round < 3; round++) {
      const start = performance.now();
      fixture.run("verify", file, "--jobs", "1", "--threads", "1");
      native.push(performance.now() - start);
      const page = await visit(fixture, browser, `${address}/site/`);
      await page.locator("#start").waitFor();
      await recordTicks(page);
      const verify = async (file) => {
        const [{ on, state }, { openReplay }] = await Promise.all(
          ["state", "socket"].map((name) => import(`/site/${name}.js`)),
        );
        const replay = await (await fetch(`/${file}`)).blob();
        let start;
        on(["status"], () => state.status.mode === "replay" && (start ??= performance.now()));
        openReplay(replay);
        await new Promise((done) => on(["status"], () => state.status.is_verified && done()));
        return performance.now() - start;
      };
      inBrowser.push(await page.evaluate(verify, file));
      await page.close();
    }
    const [ours, theirs] = [inBrowser, native].map((times) => Math.min(...times));
    report(`Verifying ${file}`, `${ours.toFixed(0)} and ${theirs.toFixed(0)} ms`, ours / theirs, 3);
  }
}

/** Three players are in one match. The one without a lossy line tells when each turn was sealed. */
async function measureDelay(fixture, test) {
  const address = `127.0.0.1:${await freePort()}`;
  const [nativeLine, webLine] = await Promise.all([0, 1].map(() => lossyLink(test, `phalanx://${address}/`, LINE)));
  const [nativeAddress, webAddress] = [nativeLine, webLine].map(({ url }) => new URL(url).host);
  const options = `--listen ${address} --once --players 3 --web 127.0.0.1:0 --advertise ${webAddress}`;
  const { url, link } = await fixture.start("serve", ...options.split(" ")).event("listening");
  const play = async (through, name) =>
    fixture.open(
      browser,
      await fixture.start("play", url.replace(webAddress, through), "--identity", name, "--out", `${name}.out`).url(),
    );
  const pages = [await visit(fixture, browser, `${link}&transport=webtransport`, "Ada")];
  for (const [through, name] of [
    [nativeAddress, "lossy"],
    [address, "direct"],
  ])
    pages.push(await play(through, name));
  const records = await Promise.all(pages.map(recordTicks));
  await sleep(1000 * (DELAY_SECONDS + 10));
  const [web, native, direct] = await Promise.all(
    records.map(async (record) => (await record.jsonValue()).map((time, tick) => time - tick * TICK_MS).slice(200)),
  );
  const [ours, theirs] = [web, native].map(
    (times) => times.sort((a, b) => a - b)[Math.floor(0.99 * times.length)] - Math.min(...direct),
  );
  report(
    `p99 of ${web.length} turns over WebTransport`,
    `${ours.toFixed(0)} and ${theirs.toFixed(0)} ms`,
    ours / theirs,
    1.2,
  );
}

/** The CPU time of a host's network thread, which has its connections and none of its simulations, in ms a second. */
async function hostCpu(fixture, transport) {
  const host = fixture.host("--web", "--players", `${CPU_CLIENTS}`);
  const { url, link } = await host.event("listening");
  for (let number = 0; number < CPU_CLIENTS; number++) {
    const page = transport
      ? await visit(fixture, browser, `${link}&transport=${transport}`, `player ${number}`)
      : await fixture.open(
          browser,
          await fixture.start("play", url, "--identity", `${number}`, "--out", `${number}.out`).url(),
        );
    await until("a seat", async () => (await pageState(page, "status"))?.seats.length);
    await recordTicks(page);
  }
  await host.event("match_started");
  const folder = `/proc/${host.child.pid}/task`;
  const read = (thread, file) => readFileSync(join(folder, thread, file), "utf8");
  const threads = readdirSync(folder).filter((thread) => read(thread, "comm") === "phalanx-net\n");
  const usedMs = () => threads.reduce((sum, thread) => sum + parseInt(read(thread, "schedstat")) / 1e6, 0);
  await sleep(2000);
  const before = usedMs();
  await sleep(1000 * CPU_SECONDS);
  return (usedMs() - before) / CPU_SECONDS;
}

async function measureHostCpu() {
  const [transports, rounds] = [
    [null, "webtransport", "websocket"],
    [[], [], []],
  ];
  for (let round = 0; round < 2; round++) {
    for (const [place, transport] of transports.entries())
      rounds[place].push(await withFixture((fixture) => hostCpu(fixture, transport)));
  }
  const [native, ...others] = rounds.map((times) => Math.min(...times) / CPU_CLIENTS);
  others.forEach((ours, place) =>
    report(
      `The host's CPU over ${transports[place + 1]}`,
      `${ours.toFixed(2)} and ${native.toFixed(2)} ms a second`,
      ours / native,
      1.5,
    ),
  );
}

console.log("| | In Chromium, and native | Result | Target |");
try {
  const measurements = {
    download: measureDownload,
    simulation: measureSimulation,
    delay: measureDelay,
    host: measureHostCpu,
  };
  const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(measurements);
  for (const name of wanted) await withFixture(measurements[name]);
} finally {
  await browser.close();
}
