// The buttons that the selected units offer, their hotkeys, and which of them waits for a click.

import { allLinks } from "../links.js";
import { toast } from "../panels/toast.js";
import { lacking, overCap } from "../prices.js";
import { emit, isFriend, me, on, state } from "../state.js";
import { giveAt, giveAtOnce } from "./orders.js";
import { ownSelection, selectedLink } from "./selection.js";
import { takersOf } from "./subjects.js";

/** @import { Control, Point } from "../types.js" */
/** @import { Aim } from "./aim.js" */
/** @typedef {{label: string, key: string, controls: Control[], opens: string | null}} Button */

export const FORMATION_KEY = "F";

export const command = {
  /**
   * The controls that something selected can take.
   * @type {Control[]}
   */
  offered: [],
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

/**
 * The selected units of ours, with only one of each kind apart from the buildings. That is enough to find their controls.
 * @type {import("./selection.js").Member[]}
 */
let samples = [];

function findOffered() {
  const link = selectedLink();
  if (link === null) return state.legend.controls.filter((control) => takersOf(control, samples).length > 0);
  return isFriend(allLinks()[link]?.owner) ? state.legend.controls.filter(({ subject }) => subject === "link") : [];
}

function layOut() {
  const controls = (command.offered = findOffered());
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
 * @param {Button} button
 * @param {boolean} queued
 */
export function press({ controls, opens }, queued) {
  const short = lacking(controls[0]);
  if (short) return toast(short);
  command.armed = controls.filter(({ target }) => !["nothing", "queue_entry"].includes(target.at));
  if (opens) {
    command.menu = opens;
  } else if (command.armed.length === 0) {
    giveAtOnce(controls[0], queued);
    command.menu = null;
    const wait = overCap(controls[0], me());
    if (wait) toast(wait);
  }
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
  const choices = [null, ...state.legend.formations];
  chooseFormation(choices[(choices.indexOf(command.formation) + 1) % choices.length]);
}

/**
 * Gives the armed order, or else what a right click means there.
 * @param {Aim} aim
 * @param {{facing: Point | null, queued: boolean}} click
 */
export function orderAt(aim, click) {
  const isArmed = command.armed.length > 0;
  const formation = command.formation ?? (click.facing && state.legend.formations[0]) ?? null;
  const controls = isArmed ? command.armed : command.offered.filter((control) => control.is_default);
  // With Shift, the last order may have spent the gold for this one.
  const short = isArmed && lacking(controls[0]);
  if (short) return toast(short);
  const wasGiven = giveAt(controls, aim, { ...click, formation });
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
  on(["selection", "opening"], () => {
    const byKind = ownSelection().map(
      (member) => /** @type {const} */ ([member.shape === "building" ? member.id : member.kind, member]),
    );
    samples = [...new Map(byKind).values()];
    layOut();
  });
  // A site that is finished has other controls.
  on(["frame"], () => {
    const controls = findOffered();
    if (controls.length !== command.offered.length || controls.some((it) => !command.offered.includes(it))) layOut();
  });
  on(["choice"], disarm);
}
