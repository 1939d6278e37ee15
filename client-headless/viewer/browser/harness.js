// Runs the program and a headless Chromium. PHALANX names the program, and CHROMIUM the browser if it is not on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

export const ROOT = resolve(import.meta.dirname, "../../..");
const PROGRAM = resolve(process.env.PHALANX ?? join(ROOT, "target/release/phalanx"));
/** Far longer than anything takes. It only keeps a hang from stopping the whole run. */
const PATIENCE_MS = 60_000;

/** Waits until `check` gives something, and gives that. */
export async function until(what, check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${what}`);
}

export function launch() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "there is no chromium on the PATH, and CHROMIUM names none");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A folder, and the programs and tabs of one test. Closing it fails the test if a page had an error. */
export class Room {
  folder = mkdtempSync(join(tmpdir(), "phalanx-page-"));
  env = { ...process.env, PHALANX_KNOWN_HOSTS: join(this.folder, "known_hosts") };
  children = [];
  contexts = [];
  errors = [];

  /** Runs the program to its end, and gives its lines of JSON. */
  run(...args) {
    const output = execFileSync(PROGRAM, [...args, "--json"], {
      cwd: this.folder,
      env: this.env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    return output
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  start(...args) {
    const child = spawn(PROGRAM, [...args, "--json"], {
      cwd: this.folder,
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const events = [];
    createInterface({ input: child.stdout }).on("line", (line) => events.push(JSON.parse(line)));
    this.children.push(child);
    const event = (name) => until(`${args[0]} to print ${name}`, () => events.find(({ event }) => event === name));
    return { child, events, event, url: async () => (await event("listening")).url };
  }

  host(...args) {
    return this.start("serve", "--listen", "127.0.0.1:0", "--once", "--match", "final", ...args);
  }

  async open(browser, url, options = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    this.contexts.push(context);
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.on("dialog", (dialog) => this.errors.push(`a script said ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(url) || this.errors.push(`it asked for ${request.url()}`));
    await page.goto(url);
    await until("a frame", async () => this.errors.length > 0 || (await header(page)));
    assert.deepEqual(this.errors, []);
    return page;
  }

  async close() {
    for (const context of this.contexts) await context.close();
    for (const child of this.children) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    assert.deepEqual(this.errors, []);
  }
}

export function roomFor(test) {
  const room = new Room();
  test.after(() => room.close());
  return room;
}

/** The last frame's header. The page's modules are its own instances, so it needs no hooks for tests. */
export function header(page) {
  return page.evaluate(async () => (await import(`${location.href}state.js`)).state.frame?.header);
}

/** The units of the last frame, each with its `pixel` on the page. */
export function units(page) {
  return page.evaluate(async () => {
    const [{ state }, { toScreen }] = await Promise.all(
      ["state", "camera"].map((name) => import(`${location.href}${name}.js`)),
    );
    const { left, top } = document.getElementById("field").getBoundingClientRect();
    return Array.from({ length: state.frame?.count ?? 0 }, (_, place) => {
      const unit = state.frame.unit(place);
      const { x, y } = toScreen(unit);
      return { ...unit, pixel: { x: left + x, y: top + y } };
    });
  });
}

export function selected(page) {
  return page.evaluate(async () => [...(await import(`${location.href}input/selection.js`)).selection.keys()]);
}

export async function drag(page, from, to, button = "left") {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down({ button });
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up({ button });
}

export async function dragAround(page, some) {
  const [xs, ys] = ["x", "y"].map((axis) => some.map(({ pixel }) => pixel[axis]));
  await drag(
    page,
    { x: Math.min(...xs) - 8, y: Math.min(...ys) - 8 },
    { x: Math.max(...xs) + 8, y: Math.max(...ys) + 8 },
  );
}

/** Free ground for a building, near a unit: it tries places as a player would, by the outline's verdict. */
export function freePlot(page, near, side) {
  return page.evaluate(
    async ([near, side]) => {
      const names = ["state", "camera", "draw/terrain", "draw/fog"];
      const [{ state }, { toScreen }, { terrain }, { isInSight }] = await Promise.all(
        names.map((name) => import(`${location.href}${name}.js`)),
      );
      const { left, top, width, height } = document.getElementById("field").getBoundingClientRect();
      const isFree = (x, y) =>
        terrain.ground.isFirm(x, y) && isInSight(x, y) && !state.frame.buildingAt({ x: x + 0.5, y: y + 0.5 });
      const places = Array.from({ length: 225 }, (_, n) => ({
        x: Math.floor(near.x) - 7 + (n % 15),
        y: Math.floor(near.y) - 7 + Math.floor(n / 15),
      }));
      places.sort((a, b) => Math.hypot(a.x - near.x, a.y - near.y) - Math.hypot(b.x - near.x, b.y - near.y));
      const around = Array.from({ length: (side + 2) ** 2 }, (_, n) => [
        (n % (side + 2)) - 1,
        Math.floor(n / (side + 2)) - 1,
      ]);
      const free = places.filter(({ x, y }) => around.every(([dx, dy]) => isFree(x + dx, y + dy)));
      const pixels = free.map(({ x, y }) => toScreen({ x: x + side / 2, y: y + side / 2 }));
      const pixel = pixels.find(({ x, y }) => x > 9 && y > 9 && x < width - 9 && y < height - 9);
      return pixel && { x: left + pixel.x, y: top + pixel.y };
    },
    [near, side],
  );
}

/** A socket to the program, without the page. It keeps what it is sent, and says `ready` only when told to. */
export async function bareSocket(page) {
  return page.evaluateHandle(async () => {
    const { Frame } = await import(`${location.href}frame.js`);
    const socket = Object.assign(new WebSocket(`ws://${location.host}${location.pathname}socket`), {
      binaryType: "arraybuffer",
    });
    const bare = {
      socket,
      texts: [],
      frames: [],
      closed: null,
      say: (message) => socket.send(JSON.stringify(message)),
    };
    socket.onmessage = ({ data }) =>
      typeof data === "string"
        ? bare.texts.push(JSON.parse(data))
        : data.byteLength && bare.frames.push(new Frame(data));
    socket.onclose = ({ reason }) => (bare.closed = reason);
    await new Promise((opened) => (socket.onopen = opened));
    return bare;
  });
}
