// The selected units or link, and the control groups.

import { inView, lookAt } from "../camera.js";
import { toCells } from "../geometry.js";
import { send } from "../socket.js";
import { recall, remember } from "../memory.js";
import { emit, me, on, state } from "../state.js";

/** @import { Unit } from "../frame.js" */
/** @import { Point } from "../types.js" */
/** @typedef {Pick<Unit, "id" | "kind" | "owner" | "shape">} Member */

/** The most units that one order can be for. */
const MAX_UNITS = 250_000;

/** @type {Map<number, Member>} */
export const selection = new Map();
/** @type {Record<string, Member[] | undefined>} */
let groups = {};
/** @type {number | null} */
let link = null;

/** The index of the selected link. While there is one, no unit is selected. */
export function selectedLink() {
  return link;
}

/** @param {number} index */
export function selectLink(index) {
  link = index;
  replace([]);
  emit("choice");
}

/**
 * Replaces the selection with units that the user picked.
 * @param {Member[]} members
 */
export function select(members) {
  link = null;
  replace(members);
  emit("choice");
}

/** @param {Member[]} members */
function replace(members) {
  selection.clear();
  for (const { id, kind, owner, shape } of members.slice(0, MAX_UNITS)) selection.set(id, { id, kind, owner, shape });
  send({ type: "select", units: [...selection.keys()] });
  emit("selection");
}

/** The selected units that take our orders. */
export function ownSelection() {
  return me() === null ? [] : [...selection.values()].filter(({ owner }) => owner === me());
}

/**
 * @param {Unit | null} unit
 * @param {boolean} toggles Whether it joins or leaves the selection, rather than replace it.
 */
export function selectOne(unit, toggles) {
  if (!toggles || (unit && unit.owner !== me())) return select(unit ? [unit] : []);
  if (!unit) return;
  const others = ownSelection().filter(({ id }) => id !== unit.id);
  select(selection.has(unit.id) ? others : [...others, unit]);
}

/**
 * A player's drag takes its own units that can move, or failing those its buildings.
 * @param {Point} from
 * @param {Point} to
 * @param {boolean} adds
 */
export function selectBetween(from, to, adds) {
  const own = (state.frame?.unitsBetween(from, to) ?? []).filter(({ owner }) => me() === null || owner === me());
  const mobile = own.filter(({ shape }) => shape !== "building");
  select([...(adds ? ownSelection() : []), ...(mobile.length > 0 ? mobile : own)]);
}

/**
 * Selects all units on screen that are like this one.
 * @param {Unit} unit
 * @param {boolean} adds
 */
export function selectAlike(unit, adds) {
  const view = inView();
  const units = state.frame?.unitsBetween(view, { x: view.x + view.width, y: view.y + view.height }) ?? [];
  select([
    ...(adds ? ownSelection() : []),
    ...units.filter(({ kind, owner }) => kind === unit.kind && owner === unit.owner),
  ]);
}

/**
 * @param {string} digit
 * @param {boolean} adds
 */
export function storeGroup(digit, adds) {
  const kept = adds ? (groups[digit] ?? []).filter(({ id }) => !selection.has(id)) : [];
  groups[digit] = [...kept, ...selection.values()];
}

/** @param {string} digit */
export function recallGroup(digit) {
  const group = groups[digit];
  if (group?.length) select(group);
}

export function lookAtSelection() {
  const middle = state.frame?.header.selection.middle;
  if (middle) lookAt(toCells(middle));
}

export function startSelection() {
  const kept = /** @type {{groups: typeof groups, selected: Member[]} | null} */ (recall("selection"));
  groups = kept?.groups ?? {};
  kept?.selected.forEach((member) => selection.set(member.id, member));
  remember("selection", () => ({ groups, selected: [...selection.values()] }));
  on(["new_match"], () => {
    groups = {};
    select([]);
  });
  on(["opening"], () => replace([...selection.values()]));
  on(["frame"], () => {
    const gone = new Set(state.frame?.header.selection.gone.filter((id) => selection.has(id)));
    if (gone.size > 0) replace([...selection.values()].filter(({ id }) => !gone.has(id)));
  });
}
