// One player's row in a dialog.

import { make } from "../dom.js";
import { swatch } from "../draw/palette.js";

/**
 * @param {number} player
 * @param {string} name
 * @param {(string | false)[]} remarks
 */
export function seatRow(player, name, remarks) {
  const remark = make("span", { className: "dim figure" }, remarks.filter(Boolean).join(" · "));
  return make("li", {}, swatch(player), make("bdi", { className: "name" }, name), remark);
}
