// A UDP relay on loopback that delays and loses packets, between one client and a host.

import { createSocket } from "node:dgram";
import { once } from "node:events";

/** Gives the join URL that leads through the relay, and its counts of packets. It closes with the test. */
export async function lossyLink(test, url, { delayMs, jitterMs = 0, loss }) {
  const [front, back] = [createSocket("udp4").bind(0, "127.0.0.1"), createSocket("udp4").bind(0, "127.0.0.1")];
  await Promise.all([front, back].map((socket) => once(socket, "listening")));
  const counts = { passed: 0, lost: 0 };
  let [seed, isOpen, clientPort] = [1, true, 0];
  const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const relay = (socket, packet, port) => {
    if (random() < loss) return counts.lost++;
    counts.passed++;
    setTimeout(() => isOpen && socket.send(packet, port, "127.0.0.1"), delayMs + (jitterMs && jitterMs * random()));
  };
  const hostPort = Number(new URL(url).port);
  front.on("message", (packet, { port }) => {
    clientPort = port;
    relay(back, packet, hostPort);
  });
  back.on("message", (packet) => relay(front, packet, clientPort));
  test.after(() => {
    isOpen = false;
    for (const socket of [front, back]) socket.close();
  });
  return { url: url.replace(`:${hostPort}/`, `:${front.address().port}/`), counts };
}
