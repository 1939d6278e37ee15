// Runs the program and a headless browser. PHALANX names the program, and CHROMIUM or FIREFOX a browser off the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium, firefox } from "playwright-core";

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

/** @param {"chromium" | "firefox"} name */
export function launch(name = "chromium", options = {}) {
  const [variable, programs] = {
    chromium: ["CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]],
    firefox: ["FIREFOX", ["firefox-esr", "firefox"]],
  }[name];
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => programs.map((it) => join(folder, it)));
  const executablePath = process.env[variable] ?? onPath.find(existsSync);
  assert.ok(executablePath, `there is no ${name} on the PATH, and ${variable} names none`);
  // This channel drives an unpatched Firefox, over WebDriver BiDi. From 1.65 on, Playwright needs a newer one than ESR 153.
  if (name === "firefox") return firefox.launch({ executablePath, channel: "moz-firefox", ...options });
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], ...options });
}

/** A folder, and the programs and tabs of one test. Closing it fails the test if a page had an error. */
export class Fixture {
  folder = mkdtempSync(join(tmpdir(), "phalanx-page-"));
  env = {
    ...process.env,
    PHALANX_KNOWN_HOSTS: join(this.folder, "known_hosts"),
    PHALANX_IDENTITY: join(this.folder, "identity"),
    PHALANX_NO_MDNS: "1",
  };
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

  /** Writes the default rules with some text replaced, and gives the options that use them. */
  rules(replacements) {
    let text = readFileSync(join(ROOT, "shared/skirmish/rules.toml"), "utf8");
    for (const [from, to] of replacements) {
      assert.notEqual(text.replace(from, to), text, `the rules have no ${from}`);
      text = text.replace(from, to);
    }
    writeFileSync(join(this.folder, "rules.toml"), text);
    return ["--rules", "rules.toml"];
  }

  /** Starts an offline match against a bot that leaves the player alone. */
  async play(browser, ...args) {
    const program = this.start("play", "--bot", "turtle", "--seed", "1", ...args);
    const page = await this.open(browser, await program.url());
    await page.locator("#start").click();
    await page.locator("#lobby").waitFor({ state: "hidden" });
    return { program, page };
  }

  /** Gives up an offline match, and gives the player's commands with any refusals. */
  async commandsOf({ program, page }) {
    await surrender(page);
    const lines = this.run("replay", "dump", (await program.event("replay_saved")).file);
    return lines
      .filter(({ player, command }) => player === 0 && command)
      .map(({ command, refused }) => ({ ...command, refused }));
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
    await until(
      "a frame",
      async () => this.errors.length > 0 || (await header(page)) || (await pageState(page, "club")),
    );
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

export function fixtureFor(test) {
  const fixture = new Fixture();
  test.after(() => fixture.close());
  return fixture;
}

/** The last frame's header. The page's modules are its own instances, so it needs no hooks for tests. */
export function header(page) {
  return page.evaluate(async () => (await import(`${location.pathname}state.js`)).state.frame?.header);
}

/** The units of the last frame, each with its `pixel` on the page. */
export function units(page) {
  return page.evaluate(async () => {
    const [{ state }, { toScreen }] = await Promise.all(
      ["state", "camera"].map((name) => import(`${location.pathname}${name}.js`)),
    );
    const { left, top } = document.getElementById("field").getBoundingClientRect();
    return Array.from({ length: state.frame?.count ?? 0 }, (_, place) => {
      const unit = state.frame.unit(place);
      const { x, y } = toScreen(unit);
      return { ...unit, pixel: { x: left + x, y: top + y } };
    });
  });
}

/** The player's units of a kind in the last frame, once there are as many as wanted. */
export function own(page, kind, count = 1) {
  return until(`${count} of ${kind}`, async () => {
    const found = (await units(page)).filter((unit) => unit.owner === 0 && unit.kind === kind);
    return found.length >= count && found;
  });
}

/** Calls a function that one of the page's modules exports. */
export function call(page, module, name, ...args) {
  return page.evaluate(
    async ([module, name, args]) => (await import(location.pathname + module))[name](...args),
    [module, name, args],
  );
}

export function pageState(page, field) {
  return page.evaluate(async (field) => (await import(`${location.pathname}state.js`)).state[field], field);
}

/** Moves the camera to a point of the map, and gives its pixel once a frame for that view has come. */
export async function bringIntoView(page, point) {
  await call(page, "camera.js", "lookAt", point);
  await until("a frame of that place", async () => {
    const { corner, span } = await header(page);
    return [point.x - corner[0], point.y - corner[1]].every((cells) => cells > 12 && cells < span - 12);
  });
  const [{ x, y }, field] = [
    await call(page, "camera.js", "toScreen", point),
    await page.locator("#field").boundingBox(),
  ];
  return { x: field.x + x, y: field.y + y };
}

/** The pixel of a point of the map on the minimap. */
export async function onMinimap(page, point) {
  const [box, { map }] = [await page.locator("#minimap").boundingBox(), await pageState(page, "opening")];
  const scale = Math.min((box.width - 12) / map.width, (box.height - 12) / map.height);
  return {
    x: box.x + box.width / 2 + (point.x - map.width / 2) * scale,
    y: box.y + box.height / 2 + (point.y - map.height / 2) * scale,
  };
}

/** Whether a canvas has a pixel of a colour near a point of the page. */
export function hasColour(page, id, { x, y }, colour, reach = 3) {
  return page.evaluate(
    ([id, x, y, colour, reach]) => {
      const canvas = document.querySelector(`canvas#${id}, #${id} canvas`);
      const { left, top } = canvas.getBoundingClientRect();
      const { data } = canvas.getContext("2d").getImageData(x - left - reach, y - top - reach, 2 * reach, 2 * reach);
      const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
      return data.some(
        (_, at) => at % 4 === 0 && wanted.every((part, offset) => Math.abs(data[at + offset] - part) < 25),
      );
    },
    [id, x, y, colour, reach],
  );
}

/** Records the notes that the page plays, and waits for a sound by its wave and its first pitch. */
export async function listen(page) {
  const FIRST_NOTES = { order: "triangle 520", finished: "sine 660", alarm: "sawtooth 330", blow: "sawtooth 210" };
  const notes = await page.evaluateHandle(() => {
    const [notes, { start }] = [[], OscillatorNode.prototype];
    OscillatorNode.prototype.start = function (time) {
      notes.push(`${this.type} ${this.frequency.value}`);
      start.call(this, time);
    };
    return notes;
  });
  return {
    notes,
    heard: (sound) => until(`the ${sound}'s sound`, async () => (await notes.jsonValue()).includes(FIRST_NOTES[sound])),
  };
}

export function click(page, { x, y }, button = "left") {
  return page.mouse.click(x, y, { button });
}

export async function surrender(page) {
  await page.locator("#surrender").click();
  await page.locator("#give-up").click();
}

export async function say(page, text) {
  await page.keyboard.press("Enter");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

export function selected(page) {
  return page.evaluate(async () => [...(await import(`${location.pathname}input/selection.js`)).selection.keys()]);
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
        names.map((name) => import(`${location.pathname}${name}.js`)),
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
    const { Frame } = await import(`${location.pathname}frame.js`);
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
