// The result of a match or a replay: the winners, what decided it, the scores, and where the replay is.

import { byId, fill, listFormat, make, onClicks, sentence, setText, typed } from "../dom.js";
import { RUNTIME } from "../runtime.js";
import { act } from "../socket.js";
import { clockOf, me, nameOf, on, state, teamOf } from "../state.js";
import { describeProblem } from "./banner.js";
import { newMatch } from "./menu.js";
import { seatRow } from "./seat_row.js";
import { describeSigner } from "./verification.js";

/** @import { End, Status } from "../types.js" */
/** @typedef {NonNullable<End["outcome"]>} Outcome */

/** @type {Record<string, string | undefined>} */
const DECIDED_BY = {
  elimination: " by elimination",
  tick_limit: " on points",
  objective: " by the objective",
  surrender: " by a surrender",
  forfeit: " by a forfeit",
  kick: " by a kick",
};

const result = typed("result", HTMLDialogElement);
let hasOpened = false;
/** Whether a replay was playing at the frame before. */
let wasPlaying = false;

/** @param {number[]} winners */
function namesOf(winners) {
  const teams = [...new Set(winners.map(teamOf))];
  const team = winners.length > 1 && teams.length === 1 && teams[0];
  return team ? team.charAt(0).toUpperCase() + team.slice(1) : listFormat.format(winners.map(nameOf));
}

/** @param {End} end */
function verdictOf({ outcome }) {
  const seat = me();
  if (!outcome) return "The match was stopped";
  if (outcome.winners.length === 0) return "A draw";
  return seat === null ? `${namesOf(outcome.winners)} won` : outcome.winners.includes(seat) ? "Victory" : "Defeat";
}

/** @param {End} end */
function conclusionOf({ ticks, outcome, aborted, decided_by, taken_over_at }) {
  const takeover = typeof taken_over_at === "number" ? ` It took over from another at ${clockOf(taken_over_at)}.` : "";
  if (!outcome) return sentence(`It ended without a winner after ${clockOf(ticks)}: ${aborted}`) + takeover;
  const who = outcome.winners.length > 0 ? `${namesOf(outcome.winners)} won` : "It ended";
  return `${who}${DECIDED_BY[decided_by ?? ""] ?? ""} after ${clockOf(ticks)}.${takeover}`;
}

/**
 * The scores by team, the winners first and then by points.
 * @param {Outcome} outcome
 */
function scoreRows({ scores, winners }) {
  const total = (/** @type {number[]} */ players) => players.reduce((sum, player) => sum + scores[player], 0);
  const hasWon = (/** @type {number[]} */ players) => Number(players.some((player) => winners.includes(player)));
  const teams = [...Map.groupBy(scores.keys(), (player) => state.opening?.teams[player]).values()];
  teams.sort((a, b) => hasWon(b) - hasWon(a) || total(b) - total(a));
  const points = (/** @type {number[]} */ players) => `${total(players).toLocaleString()} points`;
  return teams.flatMap((players) => {
    const team = teamOf(players[0]);
    const heading =
      team &&
      make(
        "li",
        { className: "team" },
        make("b", { className: "name" }, team),
        make("b", { className: "figure" }, points(players)),
      );
    players.sort((a, b) => scores[b] - scores[a]);
    return [
      heading,
      ...players.map((player) =>
        seatRow(player, nameOf(player), [winners.includes(player) && "winner", points([player])]),
      ),
    ];
  });
}

/** @param {Status} status */
function describeReplay(status) {
  const { mode, replay, is_verified, problem } = status;
  if (problem) return describeProblem(problem);
  if (mode === "replay")
    return is_verified
      ? `The replay's orders lead to this result. ${describeSigner(status)}`
      : "The replay is still being checked.";
  if (!replay) return "Fetching the replay…";
  if (replay.file) return `The replay is saved as ${replay.file}.`;
  if (!replay.problem) return "";
  if (!replay.is_withheld)
    return sentence(`The replay could not be ${replay.is_there ? "saved" : "fetched"}: ${replay.problem}`);
  const means = RUNTIME === "program" ? "phalanx replay fetch gets it" : "its link opens it";
  return `The match may be resumed, so the host keeps its replay. Once an admin releases it, ${means}.`;
}

/**
 * @param {Status} status
 * @param {End} end
 */
function show(status, end) {
  setText("verdict", status.problem ? "No verified result" : verdictOf(end));
  setText("conclusion", (status.problem ? "The file claims: " : "") + conclusionOf(end));
  fill(byId("scores"), [end.outcome, status.seats, state.opening?.teams], () =>
    end.outcome ? scoreRows(end.outcome) : [],
  );
  setText("kept", describeReplay(status));
  byId("review").hidden = !status.replay?.is_there;
  byId("download").hidden = !status.replay?.is_there && !typed("download", HTMLAnchorElement).href.startsWith("blob:");
}

function follow() {
  const { status, frame } = state;
  const isReplay = status?.mode === "replay";
  const end = frame && (isReplay || status?.phase === "ended") ? status?.end : null;
  byId("show-result").hidden = !end;
  if (!status || !end) return result.close();
  show(status, end);
  const isAtEnd = !isReplay || (!status.playing && frame?.header.tick === end.ticks);
  if (!isAtEnd || (isReplay ? !wasPlaying : hasOpened)) return;
  [hasOpened, wasPlaying] = [true, false];
  if (!result.open) result.showModal();
}

export function startResult() {
  onClicks({
    "show-result": () => result.showModal(),
    "close-result": () => result.close(),
    review: () => act("review"),
    "play-again": () => act("restart", { new_seed: true }),
    "result-new-match": newMatch,
  });
  on(["reset"], () => (hasOpened = false));
  on(["status", "frame", "reset"], follow);
  // A replay opens it when it has played to its end, and not when it is scrubbed there. A status comes before its frame.
  on(["status"], () => (wasPlaying ||= state.status?.playing ?? false));
  on(["frame"], () => (wasPlaying = state.status?.playing ?? false));
}
