// The open vote of a match, and the buttons that call one.

import { byId, make, onClicks, setText } from "../dom.js";
import { act } from "../socket.js";
import { isOut, me, nameOf, on, state } from "../state.js";

/** @type {Record<string, (name: string) => string>} */
const QUESTIONS = { kick: (name) => `Kick ${name}?`, hand_to_bot: (name) => `Let a bot play for ${name}?` };

/**
 * The vote that we could call about a seat, if any. Whether we may is for the host to say.
 * @param {number} player
 */
export function possibleVote(player) {
  const { status } = state;
  const seat = status?.seats[player];
  const mayCall = status?.mode === "online" && status.phase === "running" && me() !== null && !isOut(me());
  if (!mayCall || !seat || seat.bot || player === me() || isOut(player)) return null;
  return !seat.connected ? "hand_to_bot" : status.seats.length > 2 ? "kick" : null;
}

/**
 * @param {number} player
 * @param {string} vote
 */
export function callVoteButton(player, vote) {
  const title = `Call a vote: ${QUESTIONS[vote](nameOf(player))}`;
  const onclick = () => act("call_vote", { vote, player });
  return make("button", { className: "call-vote", title, ariaLabel: title, onclick }, vote === "kick" ? "Kick" : "Bot");
}

function show() {
  const vote = state.status?.phase === "running" && me() !== null ? state.status.vote : null;
  byId("vote").hidden = !vote;
  if (!vote) return;
  const count = (/** @type {boolean} */ wanted) => vote.ballots.filter(([, ballot]) => ballot === wanted).length;
  setText("vote-question", QUESTIONS[vote.kind]?.(nameOf(vote.target)) ?? "");
  setText(
    "vote-tally",
    `${count(true)} for and ${count(false)} against, of ${vote.ballots.length}. ${vote.seconds_left}\u00a0s left.`,
  );
  byId("vote-yes").hidden = byId("vote-no").hidden = !vote.ballots.some(
    ([voter, ballot]) => voter === me() && ballot === null,
  );
}

export function startVote() {
  onClicks({ "vote-yes": () => act("vote", { is_for: true }), "vote-no": () => act("vote", { is_for: false }) });
  on(["status"], show);
}
