// The queues of the selected buildings. A click on an entry cancels it.

import { make, words } from "../dom.js";
import { icon } from "../draw/sprites.js";
import { command } from "../input/command_buttons.js";
import { cancelEntry } from "../input/orders.js";
import { trainingControlOf } from "../pending.js";
import { overCap } from "../prices.js";

/** @import { Inspected } from "../types.js" */

/**
 * Returns why a building's queue does not move, if it doesn't.
 * @param {Inspected} building
 */
export function describeWait({ queue = [], trained = 0, owner }) {
  if (queue.length === 0) return undefined;
  return trained >= 1
    ? "There is no room to come out."
    : trained === 0
      ? overCap(trainingControlOf(queue[0]), owner)
      : undefined;
}

/**
 * All that a queue's row depends on.
 * @param {Inspected} building
 */
export function queueFacts({ id, queue, unconfirmed }) {
  return [id, queue, unconfirmed, cancelControl() !== undefined];
}

function cancelControl() {
  return command.offered.find(({ target }) => target.at === "queue_entry");
}

/**
 * Makes the entries of a queue. The first has a meter, which the caller keeps up to date.
 * @param {Inspected} building
 */
export function queueEntries({ id, owner, queue = [], unconfirmed = 0 }) {
  const control = cancelControl();
  return queue.map((kind, slot) => {
    const label = control ? `Cancel the ${words(kind)}` : words(kind);
    const className = slot >= queue.length - unconfirmed ? "entry is-pending" : "entry";
    const onclick = control ? () => cancelEntry(control, { building: id, slot, kind }) : null;
    const meter = slot === 0 && make("progress", { className: "is-work" });
    return make(
      "button",
      { className, title: label, ariaLabel: label, onclick },
      icon(kind, 22, { owner, shape: "walker" }),
      meter,
    );
  });
}
