// The buttons that the selected units offer, their hotkeys, and which of them waits for a click.

import { toast } from "../panels/notices.js";
import { emit, figuresOf, me, on, state } from "../state.js";
import { canTake, give } from "./orders.js";
import { ownSelection } from "./selection.js";

/** @import { Unit } from "../frame.js" */
/** @import { Control, Point } from "../types.js" */
/** @typedef {{label: string, key: string, controls: Control[], opens: string | null}} Button */

export const FORMATION_KEY = "F";

export const command = {
  /** @type {Button[]} */
  buttons: [],
  /** @type {string | null} */
  menu: null,
  /**
   * The controls of the button that waits for a click on the field.
   * @type {Control[]}
   */
  armed: [],
  /** @type {string | null} */
  formation: null,
};

let isQueueing = false;

/** The controls that some selected unit can take. */
export function offered() {
  const kinds = [...new Set(ownSelection().map(({ kind }) => kind))];
  const controls = state.opening?.legend?.controls ?? [];
  return controls.filter((control) => kinds.some((kind) => canTake(control, { kind })));
}

function layOut() {
  const controls = offered();
  if (!controls.some(({ menu }) => menu === command.menu)) command.menu = null;
  if (!command.armed.some((control) => controls.includes(control))) command.armed = [];
  /** @type {Map<string, Button>} */
  const buttons = new Map();
  for (const control of controls.filter(({ menu }) => command.menu === null || menu === command.menu)) {
    const opens = command.menu === null ? control.menu : null;
    const label = opens ?? control.label;
    const button = buttons.get(label) ?? { label, key: "", controls: [], opens };
    if (!opens) button.controls.push(control);
    buttons.set(label, button);
  }
  command.buttons = [...buttons.values()];
  assignKeys(command.buttons);
  emit("command");
}

/**
 * The keys that the game asks for come first. The other buttons take a free letter, of their label if they can.
 * @param {Button[]} buttons
 */
function assignKeys(buttons) {
  const free = new Set("QWERTYUIOPASDFGHJKLZXCVBNM".replace(FORMATION_KEY, ""));
  /** @type {(button: Button, letters: Iterable<string>) => void} */
  const take = (button, letters) => {
    button.key ||= [...letters].map((letter) => letter.toUpperCase()).find((letter) => free.has(letter)) ?? "";
    free.delete(button.key);
  };
  for (const button of buttons) take(button, button.controls[0]?.key ?? "");
  for (const button of buttons) take(button, button.label.slice(0, 1));
  for (const button of buttons) take(button, [...button.label, ...free]);
}

/**
 * Returns why the player can't buy what a control offers, if it can't.
 * @param {Control | undefined} control
 */
export function lacking(control) {
  const [has, header] = [figuresOf(me()), state.frame?.header];
  const missing = control?.needs.find((kind) => !header?.own?.kinds.some((number) => header.kinds[number] === kind));
  const short = Object.entries(control?.price ?? {}).find(([name, amount]) => (has.get(name) ?? Infinity) < amount);
  return missing ? `That needs a finished ${missing}.` : short && `Not enough ${short[0]}.`;
}

/**
 * @param {Button} button
 * @param {boolean} queued
 */
export function press({ controls, opens }, queued) {
  const short = lacking(controls[0]);
  if (short) return toast(short);
  command.armed = controls.filter(({ target }) => target.at !== "nothing");
  if (opens) command.menu = opens;
  else if (command.armed.length === 0) give(controls, { queued });
  layOut();
}

/** Takes back the last choice, and says whether there was one. */
export function back() {
  const hadChoice = command.armed.length > 0 || command.menu !== null;
  if (command.armed.length > 0) command.armed = [];
  else command.menu = null;
  layOut();
  return hadChoice;
}

/** @param {string | null} formation */
export function chooseFormation(formation) {
  command.formation = formation;
  emit("command");
}

export function nextFormation() {
  const choices = [null, ...(state.opening?.legend?.formations ?? [])];
  chooseFormation(choices[(choices.indexOf(command.formation) + 1) % choices.length]);
}

/**
 * Gives the armed order, or else what a right click means there.
 * @param {{point: Point, unit: Unit | null, facing: Point | null, queued: boolean}} click
 */
export function orderAt(click) {
  const isArmed = command.armed.length > 0;
  const formation = command.formation ?? (click.facing && state.opening?.legend?.formations[0]) ?? null;
  const controls = isArmed ? command.armed : offered().filter((control) => control.is_default);
  const wasGiven = give(controls, { ...click, formation, unit: click.facing ? null : click.unit });
  if (isArmed && !wasGiven) return toast(`That is no target for ${controls[0].label}.`);
  // With Shift it stays armed, for the next waypoint or the next building.
  isQueueing = isArmed && click.queued;
  if (!isQueueing) disarm();
}

/** Closes any menu, and forgets the order that waits for a click. */
export function disarm() {
  [command.armed, command.menu, isQueueing] = [[], null, false];
  layOut();
}

/** Disarms a queued order when Shift is released. */
export function endQueue() {
  if (isQueueing) disarm();
}

export function startCommands() {
  on(["selection", "opening"], layOut);
  on(["choice"], disarm);
}
