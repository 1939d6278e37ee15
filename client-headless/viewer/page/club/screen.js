// The club's screen: which of its parts is shown, the sign-in, and the chat.

import { byId, fill, make, onClicks, sentence, setText, typed } from "../dom.js";
import { toast } from "../panels/toast.js";
import { RUNTIME } from "../runtime.js";
import { act } from "../socket.js";
import { on, state } from "../state.js";
import { rememberLogin } from "../worker/link.js";
import { showDirectory, startDirectory } from "./directory.js";
import { showLeaderboard, startRatings } from "./ratings.js";
import { actInClub, ask } from "./requests.js";
import { setReady, showRoom, startRoom } from "./room.js";

/** @import { Club, ClubView } from "./types.js" */

const screen = typed("club", HTMLDialogElement);
const [name, password, line] = ["sign-in-name", "sign-in-password", "club-line"].map((id) =>
  typed(id, HTMLInputElement),
);
/** Whether the user has opened the screen over a match. */
let isRequested = false;
let isRenaming = false;
/** @type {number | undefined} */
let shownNotices;

export function openClub() {
  isRequested = true;
  typed("result", HTMLDialogElement).close();
  show();
}

function rematch() {
  openClub();
  if (state.club?.view?.room?.revision === state.club?.played_revision) setReady(true);
  else toast("Something has changed since the last match, so have a look first.", "news");
}

/** @param {Club} club */
function showSignIn({ failure, view, name: given }) {
  const isFirstVisit = failure?.needs_name && !given;
  const text = isFirstVisit ? "Choose a name. On this host it is yours from then on." : (failure?.reason ?? "");
  setText("sign-in-problem", text && sentence(text));
  byId("sign-in-problem").className = isFirstVisit ? "dim" : "warning";
  byId("keep-name").hidden = !isRenaming;
  if (password.parentElement) password.parentElement.hidden = !failure?.needs_password;
  if (byId("sign-in").hidden) name.value = view?.me?.name ?? given;
}

/** @param {ClubView} view */
function showChat({ chat }) {
  const log = byId("club-log");
  const wasAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
  fill(log, chat, () =>
    chat.map(({ from, text }) =>
      from === null
        ? make("li", { className: "dim" }, text)
        : make("li", {}, make("b", {}, make("bdi", {}, from)), `: ${text}`),
    ),
  );
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

function show() {
  const { club, status, lost } = state;
  const view = club?.view?.me ? club.view : null;
  const hasMatch = status?.phase !== "no_match";
  setText("show-club", view?.room ? "Room" : "Host");
  setText("back-to-club", view?.room ? "Back to the room" : "Back to the host");
  byId("rematch").hidden = !view?.room?.seats.some(
    ({ occupant }) => occupant !== "open" && occupant.player === view.me?.key,
  );
  typed("rematch", HTMLButtonElement).disabled = view?.room?.phase === "playing" || !club?.connected;
  if (!club || !status?.in_club || lost || (hasMatch && !isRequested)) return screen.close();

  const isSigningIn = !!club.failure || isRenaming;
  const isInside = !!view && !isSigningIn;
  const room = isInside ? view.room : null;
  if (isSigningIn) showSignIn(club);
  const wasSigningIn = !byId("sign-in").hidden;
  const parts = {
    "sign-in": isSigningIn,
    directory: isInside && !room,
    room: !!room,
    "club-side": isInside && view.offer.has_rooms,
    rename: isInside && !room,
    "show-leaderboard": isInside && view.offer.has_rooms,
    "close-club": hasMatch,
    "leave-room": !!room,
    "leave-host": !room && !!state.menu,
    "online-title": !room,
    online: !room,
  };
  for (const [id, isShown] of Object.entries(parts)) byId(id).hidden = !isShown;
  screen.classList.toggle("is-signing-in", !isInside);
  setText("club-title", room?.title ?? club.host);
  const who = view?.me?.name ? `You are ${view.me.name}` : "";
  const connection = view ? "The connection is lost. Reconnecting…" : "Connecting…";
  setText("club-state", isSigningIn ? "" : club.connected && view ? who : connection);
  if (!screen.open) screen.showModal();
  if (isSigningIn && !wasSigningIn) (club.failure?.needs_password ? password : name).focus();
  if (!isInside) return;
  if (room) showRoom(view, room);
  else showDirectory(view);
  showChat(view);
}

function showNotice() {
  const [count, text] = state.club?.notice ?? [0, ""];
  if (shownNotices !== undefined && count > shownNotices) toast(text);
  shownNotices = count;
}

export function startClub() {
  startDirectory();
  startRoom();
  startRatings();
  setText("rename", RUNTIME === "host" ? "Name and key" : "Change name");
  byId("sign-in").hidden = true;
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    isRenaming = false;
    actInClub("sign_in", { name: name.value.toWellFormed(), password: password.value.toWellFormed() });
    if (RUNTIME === "host") rememberLogin(name.value.toWellFormed(), password.value.toWellFormed());
    password.value = "";
  };
  byId("club-chat").onsubmit = (event) => {
    event.preventDefault();
    if (!state.club?.connected) return toast("That was not sent, because the connection is lost.");
    if (!line.value.trim() || ask("chat", { text: line.value.toWellFormed() })) line.value = "";
  };
  // Without a match there is nothing behind the screen, so it opens again.
  screen.onclose = () => {
    if (screen.open) return;
    isRequested = false;
    show();
  };
  const setRenaming = (/** @type {boolean} */ isOn) => () => {
    isRenaming = isOn;
    show();
  };
  onClicks({
    "show-club": openClub,
    "back-to-club": openClub,
    "close-club": () => screen.close(),
    rematch,
    rename: setRenaming(true),
    "keep-name": setRenaming(false),
    "show-leaderboard": () => showLeaderboard(),
    "leave-room": () => ask("leave_room"),
    "leave-host": () => act("leave_host"),
    "leave-match": () => actInClub("leave_match"),
  });
  on(["new_match"], () => (isRequested = false));
  on(["club"], showNotice);
  on(["club", "status"], show);
}
