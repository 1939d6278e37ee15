// The inspector: the details of the selected unit or link, or the number of each kind selected.

import { camera, lookAt } from "../camera.js";
import { byId, fill, make, words } from "../dom.js";
import { icon } from "../draw/sprites.js";
import { distance } from "../geometry.js";
import { select, selectedLink, selection } from "../input/selection.js";
import { allLinks, isOpen } from "../links.js";
import { predictedUnits } from "../pending.js";
import { me, nameOf, on } from "../state.js";
import { describeWait, queueEntries, queueFacts } from "./queues.js";
import { factsOf } from "./unit_facts.js";

/** @import { Member } from "../input/selection.js" */
/** @import { Inspected } from "../types.js" */

/** @type {{member: Member, count: number}[]} */
let tally = [];

/** @param {string[][]} facts */
function factList(facts) {
  return make("dl", {}, ...facts.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

/**
 * @param {Member} member
 * @param {Inspected | undefined} unit
 */
function portrait(member, unit) {
  const { health, built } = unit ?? {};
  const facts = [health && `${health[0]} / ${health[1]} health`, member.owner === null ? null : nameOf(member.owner)];
  const title = make("h3", { className: "name" }, words(member.kind));
  const subtitle = make("p", { className: "dim name" }, facts.filter(Boolean).join(" · "));
  const meter = health && make("progress", { value: health[0], max: health[1] });
  // "Training" would not be true of a queue that waits.
  const listed = unit ? factsOf(unit).filter(([name]) => name !== "doing" || !describeWait(unit)) : [];
  return [
    make("div", { className: "head" }, icon(member.kind, 40, member), make("div", {}, title, subtitle, meter)),
    built !== undefined && make("p", { className: "row" }, `${Math.floor(100 * built)}% built`),
    built !== undefined && make("progress", { className: "is-work", value: built }),
    unit ? factList(listed) : make("p", { className: "dim row" }, "As it was last seen."),
  ];
}

/** @param {number} index */
function linkDetails(index) {
  const { kind, from, to, two_way, owner } = allLinks()[index];
  const facts = [
    ["state", isOpen(index) ? "open" : "closed"],
    ["leads", two_way ? "both ways" : "one way"],
    ["for", owner === null ? "everybody" : `the team of ${nameOf(owner)}`],
  ];
  const onclick = () => lookAt(distance(camera, from) < distance(camera, to) ? to : from);
  const button = make("button", { onclick }, "Look at the other end");
  return [make("h3", {}, kind), factList(facts), make("div", { className: "row" }, button)];
}

function count() {
  const kinds = Map.groupBy(selection.values(), ({ owner, kind }) => `${owner} ${kind}`);
  tally = [...kinds.values()].map((members) => ({ member: members[0], count: members.length }));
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

function showDetails() {
  const [panel, link, member] = [byId("details"), selectedLink(), tally[0]?.member];
  byId("inspector").classList.toggle("is-empty", link === null && !member);
  if (link !== null && allLinks()[link]) return fill(panel, [link, isOpen(link)], () => linkDetails(link));
  if (selection.size > 1) return fill(panel, tally, roll);
  const unit = predictedUnits().find(({ id }) => id === member?.id);
  const advice = make("p", { className: "dim" }, "Click a unit or a building, or drag a box around several.");
  fill(panel, [member, unit, unit && describeWait(unit), me()], () => (member ? portrait(member, unit) : [advice]));
}

function showQueues() {
  const buildings = predictedUnits().filter(
    ({ id, queue }) => selection.has(id) && Array.isArray(queue) && queue.length > 0,
  );
  const waits = [...new Set(buildings.map(describeWait))];
  const row = (/** @type {Inspected} */ building) =>
    make(
      "div",
      { className: "row queue" },
      selection.size > 1 && icon(building.kind, 22, { owner: building.owner, shape: "building" }),
      ...queueEntries(building),
    );
  const panel = byId("queues");
  // The meters change with every tick, and are set in place below, so that the buttons stay.
  fill(panel, [buildings.map(queueFacts), waits, selection.size], () => [
    ...waits.map((wait) => wait && make("p", { className: "warning" }, wait)),
    ...buildings.map(row),
  ]);
  panel.querySelectorAll("progress").forEach((meter, place) => (meter.value = buildings[place].trained ?? 0));
}

export function startInspector() {
  on(["selection"], count);
  on(["selection", "frame"], () => {
    showDetails();
    showQueues();
  });
}
