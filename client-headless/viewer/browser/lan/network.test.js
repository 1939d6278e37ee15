// What a host says on its local network: mDNS, and UPnP to a mock router. It runs under scripts/lan.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { fixtureFor, launch, until } from "../harness.js";
import { goesOn, visit } from "../web_harness.js";

const LAN = process.env.PHALANX_TEST_LAN;
assert.ok(LAN, "run this with scripts/lan, so that nothing reaches a real network");
const SERVICE = "urn:schemas-upnp-org:service:WANIPConnection:1";
const EXTERNAL = "203.0.113.9";
const ARGUMENTS = {
  AddPortMapping:
    "RemoteHost ExternalPort Protocol InternalPort InternalClient Enabled PortMappingDescription LeaseDuration",
  DeletePortMapping: "RemoteHost ExternalPort Protocol",
};

const tag = (name, ...content) => `<${name}>${content.flat().join("")}</${name}>`;

/** Starts a router that answers searches, and gives the list of the actions that it is asked for. */
async function mockRouter(t) {
  const actions = [];
  const service = [tag("serviceType", SERVICE), tag("SCPDURL", "/schema"), tag("controlURL", "/control")];
  const argument = (name) => tag("argument", tag("name", `New${name}`), tag("direction", "in"));
  const action = ([name, list]) => tag("action", tag("name", name), tag("argumentList", list.split(" ").map(argument)));
  const documents = {
    "/root": tag("root", tag("device", tag("serviceList", tag("service", service)))),
    "/schema": tag("scpd", tag("actionList", Object.entries(ARGUMENTS).map(action))),
  };
  const http = createServer(async (request, response) => {
    if (documents[request.url]) return response.end(documents[request.url]);
    const name = request.headers.soapaction.match(/#(\w+)/)[1];
    const fields = [...(await text(request)).matchAll(/<New(\w+)>([^<]*)</g)].map(([, field, value]) => [field, value]);
    actions.push({ name, ...Object.fromEntries(fields) });
    response.end(tag("Envelope", tag("Body", tag(`${name}Response`, tag("NewExternalIPAddress", EXTERNAL)))));
  });
  await once(http.listen(0, LAN), "listening");
  const ssdp = createSocket({ type: "udp4", reuseAddr: true });
  const answer = `HTTP/1.1 200 OK\r\nST: ${SERVICE}\r\nLOCATION: http://${LAN}:${http.address().port}/root\r\n\r\n`;
  ssdp.on("message", (_, from) => ssdp.send(answer, from.port, from.address));
  await once(ssdp.bind(1900), "listening");
  ssdp.addMembership("239.255.255.250", LAN);
  t.after(() => [ssdp, http].forEach((server) => server.close()));
  return actions;
}

test("only a host that listens beyond loopback is announced", async (t) => {
  const fixture = fixtureFor(t);
  fixture.env.PHALANX_NO_MDNS = "";
  const hosts = [["0.0.0.0:7001"], ["127.0.0.1:7002"], ["0.0.0.0:7003", "--no-mdns"]].map((options, number) =>
    fixture.start("serve", "--club", "--data", `${number}`, "--lan-name", "Tuesday <b>", "--listen", ...options),
  );
  const [{ url }] = await Promise.all(hosts.map((host) => host.event("club_listening")));
  const found = await until("an answer", () => fixture.run("list").length > 0 && fixture.run("list"));
  assert.deepEqual(found, [
    { event: "host", name: "Tuesday <b>", game: "skirmish", url: url.replace("127.0.0.1", LAN) },
  ]);
});

test("--upnp opens the router's port for as long as the host runs, and advertises its address", async (t) => {
  const [fixture, actions] = [fixtureFor(t), await mockRouter(t)];
  const host = fixture.start("serve", "--club", "--upnp", "--listen", "0.0.0.0:7004");
  assert.match((await host.event("club_listening")).url, new RegExp(`^phalanx://${EXTERNAL}:7004#`));
  const { ExternalPort, InternalClient, InternalPort, Protocol, LeaseDuration } = actions.at(-1);
  assert.deepEqual(
    [ExternalPort, InternalClient, InternalPort, Protocol, LeaseDuration],
    ["7004", LAN, "7004", "UDP", "1200"],
  );
  host.child.kill("SIGINT");
  await once(host.child, "exit");
  assert.deepEqual(actions.at(-1), {
    name: "DeletePortMapping",
    RemoteHost: "",
    ExternalPort: "7004",
    Protocol: "UDP",
  });
});

test("--upnp without a router still serves the local network, and on loopback it is refused", async (t) => {
  const fixture = fixtureFor(t);
  const host = fixture.start("serve", "--club", "--upnp", "--listen", `${LAN}:7005`);
  assert.match((await host.event("club_listening")).url, new RegExp(`^phalanx://${LAN}:7005#`));
  assert.throws(
    () => fixture.run("serve", "--upnp", "--data", "other"),
    /--upnp needs a fixed port that others can reach/,
  );
});

test("one command gives a link that plays on the local network, over plain http", async (t) => {
  const [fixture, browser] = [fixtureFor(t), await launch()];
  t.after(() => browser.close());
  const { link } = await fixture.start("serve", "--web", "--listen", "0.0.0.0:7006", "--bots", "1").event("listening");
  assert.match(link, new RegExp(`^http://${LAN}:7006/#host=`));
  const page = await visit(fixture, browser, link, "Ada");
  await goesOn(page);
  assert.equal(await page.evaluate(() => isSecureContext), false);
});

test("--upnp also opens the page's port", async (t) => {
  const [fixture, actions] = [fixtureFor(t), await mockRouter(t)];
  const host = fixture.start("serve", "--web", "--upnp", "--listen", "0.0.0.0:7007");
  assert.match((await host.event("listening")).link, new RegExp(`^http://${EXTERNAL}:7007/#host=`));
  const opened = actions.filter(({ name }) => name === "AddPortMapping");
  assert.deepEqual(
    opened.map(({ Protocol, ExternalPort }) => `${Protocol} ${ExternalPort}`),
    ["UDP 7007", "TCP 7007"],
  );
});
