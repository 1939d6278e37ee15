// Saving the key that this browser keeps for its player, and taking another. The files are those of `phalanx identity`.

import { byId, make, onClicks, onFileChosen, typed } from "../dom.js";
import { RUNTIME } from "../runtime.js";
import { identity, replaceIdentity } from "../worker/link.js";
import { toast } from "./toast.js";

const MAX_KEY_FILE_BYTES = 4096;

function save() {
  const href = URL.createObjectURL(new Blob([`${identity()}\n`]));
  make("a", { href, download: "phalanx.key" }).click();
}

/** @param {File} file */
async function take(file) {
  const text = file.size <= MAX_KEY_FILE_BYTES ? await file.text() : "";
  if (replaceIdentity(text.trim())) location.reload();
  else toast("That file holds no key. Save one here, or with phalanx identity export.");
}

export function startBrowserKey() {
  byId("browser-key").hidden = RUNTIME !== "host";
  const chooser = typed("key-file", HTMLInputElement);
  onFileChosen(chooser, take);
  onClicks({ "save-key": save, "take-key": () => chooser.click() });
}
