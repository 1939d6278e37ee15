// The inspector: the details of the selected unit, or the number of each kind selected.

import { byId, fill, make, words } from "../dom.js";
import { icon } from "../draw/sprites.js";
import { select, selection } from "../input/selection.js";
import { me, nameOf, on, state } from "../state.js";

/** @import { Member } from "../input/selection.js" */
/** @import { Inspected } from "../types.js" */

/** The fields that are drawn, and so not listed. */
const DRAWN = new Set(["kind", "owner", "health", "queue", "trained", "built"]);
/** The fields that help to debug, but not to play. */
const TECHNICAL = new Set(["id", "at", "radius", "cells", "flies", "target", "rally"]);

/**
 * @param {unknown} value
 * @returns {string}
 */
function describe(value) {
  if (typeof value === "number") return `${Math.round(value * 100) / 100}`;
  if (typeof value === "object" && value !== null) return Object.values(value).map(describe).join(", ");
  return words(String(value));
}

/**
 * @param {number} share
 * @param {string} className
 */
function meter(share, className = "") {
  const bar = make("div");
  bar.style.width = `${100 * share}%`;
  return make("div", { className: `meter ${className}` }, bar);
}

/**
 * @param {Member} member
 * @param {Inspected | undefined} unit
 */
function portrait(member, unit) {
  const { health, queue, trained, built } = unit ?? {};
  const facts = [member.owner === null ? null : nameOf(member.owner), health && `${health[0]} / ${health[1]} health`];
  const fields = Object.entries(unit ?? {}).filter(
    ([name]) => !DRAWN.has(name) && (me() === null || !TECHNICAL.has(name)),
  );
  const title = make("h3", { className: "name" }, words(member.kind));
  const subtitle = make("p", { className: "dim name" }, facts.filter(Boolean).join(" · "));
  return [
    make(
      "div",
      { className: "head" },
      icon(member.kind, 44, member),
      make("div", {}, title, subtitle, health && meter(health[0] / health[1])),
    ),
    built !== undefined && make("p", { className: "row" }, `${Math.floor(100 * built)}% built`),
    Array.isArray(queue) &&
      queue.length > 0 &&
      make(
        "div",
        { className: "row" },
        ...queue.map((kind) => icon(kind, 26, { owner: member.owner, shape: "walker" })),
      ),
    (built ?? trained) !== undefined && meter(built ?? trained ?? 0, "is-work"),
    unit
      ? make(
          "dl",
          {},
          ...fields.flatMap(([name, value]) => [make("dt", {}, words(name)), make("dd", {}, describe(value))]),
        )
      : make("p", { className: "dim row" }, "As it was last seen."),
  ];
}

/** @type {{member: Member, count: number}[]} */
let tally = [];

function count() {
  /** @type {Map<string, {member: Member, count: number}>} */
  const kinds = new Map();
  for (const member of selection.values()) {
    const key = `${member.owner} ${member.kind}`;
    kinds.set(key, { member, count: (kinds.get(key)?.count ?? 0) + 1 });
  }
  tally = [...kinds.values()];
}

function roll() {
  const narrow = (/** @type {Member} */ { kind, owner }) =>
    select([...selection.values()].filter((other) => other.kind === kind && other.owner === owner));
  const buttons = tally.map(({ member, count }) =>
    make(
      "button",
      { title: `Only each ${words(member.kind)}`, onclick: () => narrow(member) },
      icon(member.kind, 26, member),
      `${count}`,
    ),
  );
  return [make("h3", {}, `${selection.size} selected`), make("div", { className: "row" }, ...buttons)];
}

function show() {
  const panel = byId("inspector");
  if (selection.size > 1) return fill(panel, tally, roll);
  const member = tally[0]?.member;
  const unit = state.frame?.header.inspected.find(({ id }) => id === member?.id);
  const advice =
    me() === null ? "Click a unit to inspect it." : "Click a unit or a building, or drag a box around several.";
  fill(panel, [member, unit, advice], () =>
    member ? portrait(member, unit) : [make("p", { className: "dim" }, advice)],
  );
}

export function startInspector() {
  on(["selection"], count);
  on(["selection", "frame"], show);
}
