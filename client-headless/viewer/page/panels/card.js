// The buttons of the selected units, and the choice of formation.

import { byId, fill, make, setText, words } from "../dom.js";
import { hasEmblem } from "../draw/emblems.js";
import { icon } from "../draw/sprites.js";
import { FORMATION_KEY, back, chooseFormation, command, lacking, offered, press } from "../input/command_buttons.js";
import { me, on, state } from "../state.js";

/** @import { Button } from "../input/command_buttons.js" */

/** @type {Record<string, string | undefined>} */
const PROMPTS = {
  plot: "Click where it is to stand. Shift places several.",
  ground: "Click on the field or the minimap. Drag to set the facing.",
  neutral: "Click a deposit.",
  site: "Click an unfinished building.",
};

let hovered = "";
let takesFormation = false;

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
      ariaPressed: `${command.armed.includes(first)}`,
      onclick: ({ shiftKey }) => press(button, shiftKey),
      onmouseenter: () => hover(hint),
      onmouseleave: () => hover(""),
    },
    make("kbd", {}, key),
    first?.shows ? icon(first.shows, 30, { owner: me(), shape }) : icon(emblem, 26),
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
  const facts = buttons.map(({ label, key, controls: [first] }) => [
    label,
    key,
    lacking(first),
    armed.includes(first),
    first?.kinds,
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
  setText("hint", prompt || (buttons.length > 0 ? hovered || "Right-click the field to give an order." : ""));

  const choices = takesFormation ? [null, ...(state.opening?.legend?.formations ?? [])] : [];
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
    takesFormation = offered().some(({ order }) => JSON.stringify(order).includes('"$formation"'));
    show();
  });
  on(["command", "frame"], show);
}
