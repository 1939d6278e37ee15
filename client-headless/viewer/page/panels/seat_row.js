// One player's row in a dialog.

import { dropDown, make, words } from "../dom.js";
import { swatch } from "../draw/palette.js";

/** @import { SeatOption } from "../types.js" */

/**
 * @param {number} player
 * @param {string} name
 * @param {(string | false)[]} remarks
 */
export function seatRow(player, name, remarks) {
  const remark = make("span", { className: "dim figure" }, remarks.filter(Boolean).join(" · "));
  return make("li", {}, swatch(player), make("bdi", { className: "name" }, name), remark);
}

/**
 * A drop-down list for each of the game's options for a seat.
 * @param {SeatOption[]} options
 * @param {number} seat
 * @param {Record<string, string>} chosen
 * @param {(name: string, choice: string) => unknown} onChange
 */
export function optionLists(options, seat, chosen, onChange) {
  return options.map(({ name, choices }) => {
    const texts = choices.map((choice) => [choice, `${words(name)} ${choice}`]);
    const value = Object.hasOwn(chosen, name) ? chosen[name] : choices[0];
    return dropDown(`${words(name)} of seat ${seat}`, texts, value, (choice) => onChange(name, choice));
  });
}
