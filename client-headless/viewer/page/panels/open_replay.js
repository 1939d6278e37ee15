// Opening a replay from the user's machine, where the game runs in the browser.

import { byId, onClicks, onFileChosen, typed } from "../dom.js";
import { RUNTIME } from "../runtime.js";
import { openReplay } from "../socket.js";
import { state } from "../state.js";
import { toast } from "./toast.js";

/** @param {File | undefined} file */
function open(file) {
  if (state.status?.mode === "online") toast("Open a replay in another tab, so that you stay on the host.");
  else if (file) openReplay(file);
}

export function startOpenReplay() {
  byId("open-replay").hidden = RUNTIME === "program";
  if (RUNTIME === "program") return;
  const chooser = typed("replay-file", HTMLInputElement);
  onFileChosen(chooser, open);
  onClicks({ "open-replay": () => chooser.click() });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    open(event.dataTransfer?.files[0]);
  });
}
