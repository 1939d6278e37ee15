// What a player lacks for a purchase.

import { words } from "./dom.js";
import { predictedFigures } from "./pending.js";
import { figuresOf, me, state } from "./state.js";

/** @import { Control } from "./types.js" */

/**
 * Returns why the player can't buy what a control offers, if it can't.
 * @param {Control | undefined} control
 */
export function lacking(control) {
  const [has, kinds] = [predictedFigures(me()), state.frame?.header.own?.idle_by_kind ?? {}];
  const missing = control?.needs.find((kind) => !Object.hasOwn(kinds, kind));
  const short = Object.entries(control?.price ?? {}).find(([name, amount]) => (has.get(name) ?? Infinity) < amount);
  return missing ? `That needs a finished ${words(missing)}.` : short && `Not enough ${words(short[0])}.`;
}

/**
 * Returns why the unit that a control trains has to wait in its queue, if a cap is in its way.
 * @param {Control | undefined} control
 * @param {number | null} owner
 */
export function overCap(control, owner) {
  const has = figuresOf(owner);
  const isOver = (/** @type {[string, number]} */ [name, amount]) =>
    (has.get(name) ?? 0) + amount > (has.get(`${name}_cap`) ?? Infinity);
  const name = Object.entries(control?.takes ?? {}).find(isOver)?.[0];
  return name && `Not enough ${words(name)}. ${(owner === me() && state.legend.cap_hints[name]) || ""}`.trim();
}
