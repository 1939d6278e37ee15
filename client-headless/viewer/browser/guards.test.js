// Who the local server answers.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";

import { ROOT, launch, fixtureFor } from "./harness.js";

const REPLAY = join(ROOT, "replays/golden/drill.phx");
const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
};
const browser = await launch();
after(() => browser.close());

function statusOf({ port }, path, headers = {}) {
  return new Promise((resolve, reject) => {
    const answer = (response) => {
      response.socket.destroy();
      resolve(response.statusCode);
    };
    get({ host: "127.0.0.1", port, path, headers }, answer).on("upgrade", answer).on("error", reject);
  });
}

test("a request without the token is refused", async (t) => {
  const url = new URL(await fixtureFor(t).start("view", REPLAY).url());
  assert.equal(url.hostname, "127.0.0.1");
  const page = await browser.newPage();
  t.after(() => page.close());
  assert.equal((await page.goto(url.origin)).status(), 403);
  assert.match(await page.textContent("body"), /token is missing/);

  const wrong = url.pathname.replace(/.\/$/, (last) => (last === "0/" ? "1/" : "0/"));
  for (const path of ["/main.js", "/replay.phx", wrong, `${wrong}main.js`, `//${url.pathname}`])
    assert.equal(await statusOf(url, path), 403, path);
  for (const path of ["/socket", `${wrong}socket`]) assert.equal(await statusOf(url, path, UPGRADE), 403, path);
  assert.equal(await statusOf(url, url.pathname), 200);
  assert.equal(await statusOf(url, `${url.pathname}socket`, UPGRADE), 101);
  assert.equal(await statusOf(url, `${url.pathname}../Cargo.toml`), 404);
});

test("another Host or Origin is refused, even with the token", async (t) => {
  const url = new URL(await fixtureFor(t).start("view", REPLAY).url());
  assert.equal(await statusOf(url, url.pathname, { host: `localhost:${url.port}` }), 200);
  for (const headers of [
    { host: `other.example:${url.port}` },
    { host: "localhost.other.example" },
    { origin: "null" },
  ]) {
    assert.equal(await statusOf(url, url.pathname, headers), 403);
    assert.equal(await statusOf(url, `${url.pathname}socket`, { ...UPGRADE, ...headers }), 403);
  }

  const other = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  await once(other, "listening");
  const page = await browser.newPage();
  t.after(() => page.close().then(() => other.close()));
  const fateFrom = async (address) => {
    await page.goto(address);
    const socket = `ws://${url.host}${url.pathname}socket`;
    return page.evaluate(
      (socket) =>
        new Promise((resolve) =>
          Object.assign(new WebSocket(socket), { onopen: () => resolve("open"), onerror: () => resolve("refused") }),
        ),
      socket,
    );
  };
  assert.equal(await fateFrom(`http://127.0.0.1:${other.address().port}/`), "refused");
  assert.equal(await fateFrom(url.href), "open");
});
