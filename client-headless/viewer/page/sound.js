// Synthesised sound, and its mute button.

import { isOnScreen } from "./camera.js";
import { byId, fill } from "./dom.js";
import { freshEvents } from "./draw/effects.js";
import { icon } from "./draw/sprites.js";
import { me, on, state } from "./state.js";

/**
 * @typedef {object} Sound
 * @property {OscillatorType} wave
 * @property {number[]} notes In hertz, one after another.
 * @property {number} seconds Of each note.
 * @property {number} volume
 * @property {number} gapMs It is not played again for this long.
 */

/** @satisfies {Record<string, Sound>} */
const SOUNDS = {
  order: { wave: "triangle", notes: [520, 700], seconds: 0.045, volume: 0.12, gapMs: 60 },
  refusal: { wave: "square", notes: [160, 120], seconds: 0.08, volume: 0.04, gapMs: 250 },
  blow: { wave: "sawtooth", notes: [210], seconds: 0.06, volume: 0.035, gapMs: 140 },
  alarm: { wave: "sawtooth", notes: [330, 440, 330, 440], seconds: 0.14, volume: 0.07, gapMs: 1000 },
  finished: { wave: "sine", notes: [660, 880, 1320], seconds: 0.09, volume: 0.12, gapMs: 400 },
};
/** Each run of the program has another port, and only a cookie is shared between ports. */
const MUTE_COOKIE = "phalanx_muted=1";
const YEAR_S = 365 * 24 * 3600;
/** Above this speed, a battle would be a buzz. */
const MAX_AUDIBLE_SPEED = 4;

/** @type {AudioContext | null} */
let audio = null;
let isMuted = document.cookie.split("; ").includes(MUTE_COOKIE);
/** @type {Map<string, number>} */
const playedAt = new Map();

/** @param {keyof typeof SOUNDS} name */
export function playSound(name) {
  const [{ wave, notes, seconds, volume, gapMs }, now] = [SOUNDS[name], performance.now()];
  // Browsers allow sound only once the user has clicked or typed.
  if (isMuted || !navigator.userActivation.hasBeenActive || now - (playedAt.get(name) ?? -Infinity) < gapMs) return;
  playedAt.set(name, now);
  audio ??= new AudioContext();
  for (const [place, frequency] of notes.entries()) {
    const start = audio.currentTime + place * seconds;
    const [oscillator, gain] = [new OscillatorNode(audio, { type: wave, frequency }), new GainNode(audio)];
    gain.gain.setValueAtTime(volume, start).exponentialRampToValueAtTime(volume / 50, start + 1.5 * seconds);
    oscillator.connect(gain).connect(audio.destination);
    oscillator.start(start);
    oscillator.stop(start + 1.5 * seconds);
  }
}

function playEvents() {
  const [{ frame, status }, events] = [state, freshEvents()];
  if (!frame || !status?.playing || status.speed > MAX_AUDIBLE_SPEED) return;
  if (events.some(({ event, owner }) => event === "finished" && owner === me())) playSound("finished");
  const shot = events.findLast(({ event }) => event === "shot");
  const place = shot ? frame.ids.indexOf(shot.target ?? -1) : -1;
  if (place >= 0 && isOnScreen(frame.unit(place))) playSound("blow");
}

function showMute() {
  const button = Object.assign(byId("mute"), { ariaPressed: `${isMuted}` });
  fill(button, isMuted, () => [icon(isMuted ? "muted" : "speaker", 20)]);
}

export function startSound() {
  byId("mute").onclick = () => {
    isMuted = !isMuted;
    document.cookie = `${MUTE_COOKIE}; path=/; samesite=strict; max-age=${isMuted ? YEAR_S : 0}`;
    showMute();
  };
  showMute();
  on(["frame"], playEvents);
}
