// The web server of a host: its files, its guards, HTTPS, a proxy, and the fallback to a WebSocket.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get, request } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { brotliDecompressSync, gunzipSync } from "node:zlib";

import { fixtureFor, launch } from "./harness.js";
import { freePort, goesOn, visit } from "./web_harness.js";

const browser = await launch();
after(() => browser.close());

const UPGRADE = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
};

/** Gives the response, with its `body`, or with its `socket` left open until the test ends if it is an upgrade. */
function ask(t, url, headers = {}) {
  return new Promise((done, failed) =>
    get(url, { headers, agent: false }, async (response) =>
      done(Object.assign(response, { body: await buffer(response) })),
    )
      .on("upgrade", (response, socket) => {
        t.after(() => socket.destroy());
        socket.on("error", () => {});
        done(response);
      })
      .on("error", failed),
  );
}

function makeCertificate({ folder }) {
  const options =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out chain.pem";
  execFileSync("openssl", options.split(" "), { cwd: folder, stdio: "ignore" });
  return { key: readFileSync(join(folder, "key.pem")), cert: readFileSync(join(folder, "chain.pem")) };
}

/** Joins with a link, and gives the WebSockets that the page has used for that. */
async function playsOver(fixture, link) {
  const page = await visit(fixture, browser, link, null, { ignoreHTTPSErrors: true });
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await page.locator("#join-name").fill("Ada");
  await page.keyboard.press("Enter");
  await goesOn(page);
  return sockets;
}

test("the module is compressed and cached for ever, the page has its policy, and the admin API is not there", async (t) => {
  const { url } = await fixtureFor(t).host("--web", "--admin", "127.0.0.1:0").event("web_listening");
  const at = (path, headers) => ask(t, new URL(path, url), headers);
  const page = await at("/");
  assert.match(page.headers["content-security-policy"], /^default-src 'self'; .*frame-ancestors 'none'/);
  assert.equal((await at("/", { "if-none-match": page.headers.etag })).statusCode, 304);

  const [module] = `${(await at("/runtime.js")).body}`.match(/module-\w+\.wasm/);
  const [plain, gzip, brotli] = await Promise.all(
    ["gzip;q=0", "gzip, deflate", "gzip, br"].map((codings) => at(module, { "accept-encoding": codings })),
  );
  assert.ok(gunzipSync(gzip.body).equals(plain.body) && brotliDecompressSync(brotli.body).equals(plain.body));
  assert.match(brotli.headers["cache-control"], /immutable/);
  for (const path of ["/v1/matches", "/metrics", "/..%2fhost.key"]) assert.equal((await at(path)).statusCode, 404);
});

test("a WebSocket is refused to a page of another origin, and beyond an address's limit", async (t) => {
  const url = new URL("socket", (await fixtureFor(t).host("--web").event("web_listening")).url);
  const statusFor = async (origin) => (await ask(t, url, { ...UPGRADE, origin })).statusCode;
  for (const origin of ["http://example.org", "null", "http://127.0.0.1:1"]) assert.equal(await statusFor(origin), 403);
  const rebound = { ...UPGRADE, host: `example.org:${url.port}`, origin: `http://example.org:${url.port}` };
  assert.equal((await ask(t, url, rebound)).statusCode, 403);
  const statuses = [];
  while (statuses.length < 500 && !statuses.includes(429)) statuses.push(await statusFor(url.origin));
  assert.deepEqual([statuses[0], statuses.at(-1)], [101, 429]);
});

test("a page over HTTPS uses WebTransport", async (t) => {
  const fixture = fixtureFor(t);
  makeCertificate(fixture);
  const host = fixture.host("--web", "--bots", "1", "--web-certificate", "chain.pem", "--web-key", "key.pem");
  const { link } = await host.event("listening");
  assert.match(link, /^https:/);
  assert.deepEqual(await playsOver(fixture, link), []);
});

test("behind a TLS proxy and with UDP blocked, a page falls back to a WebSocket", async (t) => {
  const fixture = fixtureFor(t);
  const [port, blocked] = [await freePort(), createSocket("udp4")];
  await once(blocked.bind(0, "127.0.0.1"), "listening");
  const pathOf = ({ url }) => url.replace(/^\/play/, "");
  const proxy = createServer(makeCertificate(fixture), (incoming, outgoing) => {
    const relay = (response) => response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    const forwarded = request({ host: "127.0.0.1", port, path: pathOf(incoming) }, relay);
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  }).on("upgrade", (incoming, socket) => {
    const headers = { ...incoming.headers, host: `127.0.0.1:${port}`, "x-forwarded-for": "192.0.2.7" };
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const upstream = connect(port, "127.0.0.1");
    upstream.write(`GET ${pathOf(incoming)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    for (const end of [socket, upstream]) end.on("error", () => {});
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => [proxy, blocked].forEach((server) => server.close()));

  const page = `https://127.0.0.1:${proxy.address().port}/play/`;
  const options = `--web 127.0.0.1:${port} --web-url ${page} --web-proxy 127.0.0.1 --advertise 127.0.0.1:${blocked.address().port}`;
  const host = fixture.host("--bots", "1", ...options.split(" "));
  assert.deepEqual(await playsOver(fixture, (await host.event("listening")).link), [
    `${page.replace("https", "wss")}socket`,
  ]);
});
