// The start screen's choices: the map, the opponents, their difficulty and the teams.

import { dropDown, make, words } from "../dom.js";
import { swatch } from "../draw/palette.js";
import { act } from "../socket.js";
import { nameOf, state } from "../state.js";
import { optionLists } from "./seat_row.js";

/** @import { Choice, Menu } from "../types.js" */

const MAX_BOTS = 15;

/**
 * Each gives a seat's team.
 * @type {Record<string, (seat: number, seats: number) => number>}
 */
const TEAM_PRESETS = {
  "Free for all": (seat) => seat,
  "Two teams": (seat, seats) => Number(seat >= seats / 2),
  "You against all": (seat) => Number(seat > 0),
};

/**
 * @param {string} preset
 * @param {number} seats
 */
function teamsOf(preset, seats) {
  return Array.from({ length: seats }, (_, seat) => TEAM_PRESETS[preset](seat, seats));
}

/**
 * Makes a drop-down list that changes the choice.
 * @param {string} label
 * @param {string[][]} options Each is a value and its text.
 * @param {string | undefined} value
 * @param {(value: string) => Partial<Choice>} change
 */
function chooser(label, options, value, change) {
  return dropDown(label, options, value, (value) => configure(change(value)));
}

/** @param {Partial<Choice>} change */
function configure(change) {
  act("configure", { choice: { ...state.menu?.choice, ...change } });
}

/** @param {Menu} menu */
function difficultiesOf({ strategies }) {
  const { difficulties } = state.legend;
  const unrated = strategies.filter((name) => !difficulties.some(([strategy]) => strategy === name));
  return [...difficulties, ...unrated.map((name) => [name, words(name)])];
}

/**
 * The fields that apply to the whole match.
 * @param {Menu} menu
 */
export function choiceFields(menu) {
  const { map, bots, teams } = menu.choice;
  const preset = Object.keys(TEAM_PRESETS).find((name) => teamsOf(name, teams.length).join() === teams.join());
  const withBots = (/** @type {number} */ count) => ({
    bots: Array.from({ length: count }, (_, place) => bots[place] ?? bots[bots.length - 1]),
    teams: teamsOf(preset ?? "Free for all", count + 1),
  });
  const plain = (/** @type {string} */ value) => [value, value];
  const counts = Array.from({ length: MAX_BOTS }, (_, place) => plain(`${place + 1}`));
  const difficulty = new Set(bots).size === 1 ? bots[0] : undefined;
  return [
    chooser("Map", [["", "One that fits"], ...menu.maps.map(plain)], map ?? "", (name) => ({ map: name || null })),
    chooser("Other players", counts, `${bots.length}`, (count) => withBots(Number(count))),
    chooser("Teams", Object.keys(TEAM_PRESETS).map(plain), preset, (name) => ({ teams: teamsOf(name, teams.length) })),
    chooser("Difficulty", difficultiesOf(menu), difficulty, (strategy) => ({ bots: bots.map(() => strategy) })),
  ].map((select) => make("label", {}, select.ariaLabel, select));
}

/**
 * A row for each seat, with its bot, its team and its options.
 * @param {Menu} menu
 */
export function choiceSeats(menu) {
  const { bots, teams } = menu.choice;
  const options = teams.map((_, seat) => menu.choice.options[seat] ?? {});
  const teamOptions = teams.map((_, team) => [`${team}`, `Team ${team}`]);
  return teams.map((team, seat) => {
    const who =
      seat === 0
        ? make("bdi", {}, nameOf(0))
        : chooser(`Bot in seat ${seat}`, difficultiesOf(menu), bots[seat - 1], (name) => ({
            bots: bots.with(seat - 1, name),
          }));
    const side = chooser(`Team of seat ${seat}`, teamOptions, `${team}`, (to) => ({
      teams: teams.with(seat, Number(to)),
    }));
    const lists = optionLists(menu.seat_options, seat, options[seat], (name, choice) =>
      configure({ options: options.with(seat, { ...options[seat], [name]: choice }) }),
    );
    return make("li", {}, swatch(seat), Object.assign(who, { className: "name" }), side, ...lists);
  });
}
