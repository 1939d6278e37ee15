// Helpers for pages that run the game's module themselves: those of a host with --web, and of the static site.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

import { chromium } from "playwright-core";

import { header, launch, pageState, until } from "./harness.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };

export async function freePort() {
  const socket = createSocket("udp4");
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const { port } = socket.address();
  socket.close();
  return port;
}

/**
 * Launches a browser for one test, in which a covered tab is hidden and throttled as a user's is.
 * Playwright keeps every tab of its own Chromium contexts visible, so there it gives the default context, once.
 */
export async function launchThrottling(test, name) {
  const port = await freePort();
  const options = {
    args: ["--disable-gpu", "--disable-quic", `--remote-debugging-port=${port}`],
    ignoreDefaultArgs: [
      "--disable-background-timer-throttling",
      "--disable-backgrounding-occluded-windows",
      "--disable-renderer-backgrounding",
    ],
  };
  const browser = await launch(name, name === "chromium" ? options : {});
  test.after(() => browser.close());
  if (name !== "chromium") return browser;
  const plain = await chromium.connectOverCDP(`http://127.0.0.1:${port}`, { noDefaults: true });
  return { newContext: () => plain.contexts()[0] };
}

/** Opens a link in a browser profile of its own. With a name, it answers a match's question for one. */
export async function visit(fixture, browser, link, name, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  fixture.contexts.push(context);
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  // Firefox reports a WebSocket that a reload or the host cuts.
  page.on("pageerror", ({ stack }) => /connection to .*ws:\/\//.test(stack) || fixture.errors.push(stack));
  await page.goto(link);
  if (name) {
    await page.locator("#join-name").fill(name);
    await page.keyboard.press("Enter");
  }
  return page;
}

/** Waits until the page has shown ten further ticks. */
export async function goesOn(page) {
  const { tick } = await until("a frame", () => header(page));
  await until(
    "the match to go on",
    async () => (await header(page))?.tick > tick + 10 && (await pageState(page, "status")).playing,
  );
}

/** The bytes that the result's download button offers. */
export async function offeredReplay(page) {
  await page.locator("#download").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.locator("#download").click()]);
  return readFile(await download.path());
}

/** Serves a folder as any static server would, and gives its address. It closes with the test. */
export async function serveFolder(test, folder) {
  const server = createServer(async ({ url }, response) => {
    const bytes = await readFile(join(folder, url.replace(/\/$/, "/index.html"))).catch(() => null);
    response
      .writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(url) || ".html"] ?? "text/plain" })
      .end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
