// Starts every part, and draws whenever something moves.

import { camera, reportView, startCamera } from "./camera.js";
import { startClub } from "./club/screen.js";
import { typed } from "./dom.js";
import { startEffects } from "./draw/effects.js";
import { drawField } from "./draw/field.js";
import { startFog } from "./draw/fog.js";
import { startTerrain } from "./draw/terrain.js";
import { startCommands } from "./input/command_buttons.js";
import { startFind } from "./input/find.js";
import { scroll, startKeys } from "./input/keys.js";
import { startPointer } from "./input/pointer.js";
import { startSelection } from "./input/selection.js";
import { startAlarm } from "./panels/alarm.js";
import { startBanner } from "./panels/banner.js";
import { startBrowserKey } from "./panels/browser_key.js";
import { startCard } from "./panels/card.js";
import { startCharts } from "./panels/charts.js";
import { startChat } from "./panels/chat.js";
import { startHeader } from "./panels/header.js";
import { startHelp } from "./panels/help.js";
import { startInspector } from "./panels/inspector.js";
import { startLobby } from "./panels/lobby.js";
import { startMarks } from "./panels/marks.js";
import { startMenu } from "./panels/menu.js";
import { drawMinimap, startMinimap } from "./panels/minimap.js";
import { startOpenReplay } from "./panels/open_replay.js";
import { startOutage } from "./panels/outage.js";
import { startPlayers } from "./panels/players.js";
import { startResult } from "./panels/result.js";
import { startSwitches } from "./panels/switches.js";
import { startTabs } from "./panels/tabs.js";
import { startTimeline } from "./panels/timeline.js";
import { startVerification } from "./panels/verification.js";
import { startVote } from "./panels/vote.js";
import { acknowledge, connect } from "./socket.js";
import { startSound } from "./sound.js";
import { emit, lagAt, on } from "./state.js";

const field = typed("field", HTMLCanvasElement);
let isStale = true;
let lastTime = 0;

/** @param {number} time */
function animate(time) {
  requestAnimationFrame(animate);
  const now = performance.now();
  scroll(Math.min(time - lastTime, 100));
  lastTime = time;
  if (isStale) {
    isStale = drawField(field, now) || lagAt(now) > 0;
    drawMinimap(now);
  }
  reportView();
  acknowledge();
}

function measure() {
  Object.assign(camera, { width: Math.max(field.clientWidth, 1), height: Math.max(field.clientHeight, 1) });
  emit("view");
}

// The header shows and hides panels, and the camera needs to know the room that they leave.
startHeader();
on(["opening"], measure);
new ResizeObserver(measure).observe(field);
on(["opening", "frame", "view", "selection", "command"], () => (isStale = true));
for (const start of [startCamera, startTerrain, startFog, startEffects, startSelection, startCommands, startFind])
  start();
for (const start of [startMinimap, startAlarm, startPlayers, startInspector, startCard, startCharts, startTabs])
  start();
for (const start of [startSwitches, startTimeline, startMarks, startChat, startBanner, startOutage, startSound])
  start();
for (const start of [
  startLobby,
  startClub,
  startVote,
  startOpenReplay,
  startVerification,
  startBrowserKey,
  startMenu,
  startResult,
  startHelp,
  startPointer,
  startKeys,
])
  start();
connect();
requestAnimationFrame(animate);
