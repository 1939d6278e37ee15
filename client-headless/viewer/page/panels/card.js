// The buttons of the selected units, and the choice of formation.

import { byId, fill, make, setText, words } from "../dom.js";
import { hasEmblem } from "../draw/emblems.js";
import { icon } from "../draw/sprites.js";
import { FORMATION_KEY, back, chooseFormation, command, press } from "../input/command_buttons.js";
import { uses } from "../input/orders.js";
import { selectedLink } from "../input/selection.js";
import { isInEffect } from "../input/subjects.js";
import { lacking } from "../prices.js";
import { me, on, state } from "../state.js";

/** @import { Button } from "../input/command_buttons.js" */

/** @type {Record<string, string | undefined>} */
const PROMPTS = {
  plot: "Click where it is to stand. Shift places several.",
  ground: "Click on the field or the minimap. Drag to set the facing.",
  neutral: "Click a deposit.",
  hidden_deposit: "Click a deposit.",
  site: "Click an unfinished building.",
};

let hovered = "";

/** @param {Button} button */
function isPressed({ controls: [first] }) {
  return first !== undefined && (command.armed.includes(first) || isInEffect(first));
}

/** @param {Button} button */
function element(button) {
  const { label, key, controls } = button;
  const [first] = controls;
  const shape = first?.target.at === "plot" ? "building" : "walker";
  const emblem = hasEmblem(label.toLowerCase()) ? label.toLowerCase() : "star";
  const price = Object.values(first?.price ?? {}).join(" / ");
  const hint = first?.hint ?? "";
  return make(
    "button",
    {
      className: lacking(first) ? "is-dear" : "",
      ariaLabel: words(label),
      ariaKeyShortcuts: key,
      ariaPressed: `${isPressed(button)}`,
      onclick: ({ shiftKey }) => press(button, shiftKey),
      onmouseenter: () => hover(hint),
      onmouseleave: () => hover(""),
    },
    make("kbd", {}, key),
    first?.shows ? icon(first.shows, 26, { owner: me(), shape }) : icon(emblem, 26),
    make("span", {}, words(label)),
    price && make("small", {}, price),
  );
}

/** @param {string} hint */
function hover(hint) {
  hovered = hint;
  show();
}

function show() {
  const { buttons, armed, menu, formation } = command;
  const facts = buttons.map(({ label, key, controls: [first] }, place) => [
    label,
    key,
    lacking(first),
    isPressed(buttons[place]),
    first?.kinds,
    first?.target,
  ]);
  fill(byId("card"), [facts, menu, me()], () => [
    ...buttons.map(element),
    menu !== null &&
      make(
        "button",
        { ariaLabel: "Back", onclick: back },
        make("kbd", {}, "Esc"),
        icon("back", 26),
        make("span", {}, "Back"),
      ),
  ]);
  const prompt = armed.length > 0 && `${PROMPTS[armed[armed.length - 1].target.at] ?? "Click a target."} Esc cancels.`;
  const advice = buttons.length > 0 && selectedLink() === null ? "Right-click the field to give an order." : "";
  setText("hint", prompt || hovered || advice);

  const choices = command.offered.some((control) => uses(control, "$formation"))
    ? [null, ...state.legend.formations]
    : [];
  const choice = (/** @type {string | null} */ name) =>
    make(
      "button",
      { ariaPressed: `${name === formation}`, onclick: () => chooseFormation(name) },
      words(name ?? "loose"),
    );
  fill(byId("formations"), [choices, formation], () =>
    choices.length > 1 ? [make("h2", {}, `Formation (${FORMATION_KEY})`), ...choices.map(choice)] : [],
  );
}

export function startCard() {
  on(["selection"], () => {
    hovered = "";
    show();
  });
  on(["command", "frame"], show);
}
