// The types of the `club` message. docs/viewer.md describes it.

/** @import { SeatOption } from "../types.js" */

/** @typedef {"duel" | "teams" | "free_for_all"} Mode */
/** @typedef {{points: number, matches: number}} Rating */
/** @typedef {{key: string, name: string, ratings: Record<Mode, Rating>}} Player */
/** @typedef {Player & {is_connected: boolean, is_ready: boolean}} Member */
/** @typedef {{occupant: "open" | {player?: string, bot?: string}, team: number, colour: number, choices: Record<string, string>}} RoomSeat */
/** @typedef {{is_rated: boolean, pauses: number, minutes: number | null, replaces_leavers: boolean, allows_spectators: boolean}} RoomSettings */

/**
 * @typedef {object} Room
 * @property {number} id
 * @property {string} title
 * @property {string | null} owner
 * @property {boolean} has_password
 * @property {string | null} map
 * @property {string | null} rules
 * @property {RoomSettings} settings
 * @property {RoomSeat[]} seats
 * @property {Member[]} members
 * @property {"lobby" | "countdown" | "playing"} phase
 * @property {string | null} problem
 * @property {string | null} last_match
 * @property {number} revision
 */

/** @typedef {{id: number, title: string, owner: string, map: string | null, has_password: boolean, phase: string, seats: number, open_seats: number}} RoomSummary */
/** @typedef {{id: string, map_name: string, players: string[], open_seats: number, has_password: boolean}} MatchListing */
/** @typedef {{has_rooms: boolean, maps: string[], rules: string[], strategies: string[], seat_options: SeatOption[]}} Offer */
/** @typedef {{name: string, rows: string[], starts: [number, number][], deposits: [number, number][]}} MapPreview */
/** @typedef {{key: string | null, name: string, team: number, has_won: boolean, points: [number, number] | null}} PastSeat */
/** @typedef {{match: string, started: number, seconds: number, map: string, mode: Mode, has_result: boolean, has_ruling: boolean, seats: PastSeat[], link: string | null}} PastMatch */

/**
 * @typedef {object} ClubView
 * @property {Player | null} me
 * @property {Offer} offer
 * @property {{rooms: RoomSummary[], matches: MatchListing[], online: [string, string][], online_count: number}} directory
 * @property {Room | null} room
 * @property {MapPreview | null} preview
 * @property {{from: string | null, text: string}[]} chat
 * @property {{mode: Mode, waiting: number} | null} queue
 * @property {[Mode, {key: string, name: string, rating: Rating, wins: number}[]] | null} leaderboard
 * @property {[string, PastMatch[]] | null} history
 */

/**
 * @typedef {object} Club
 * @property {string} host
 * @property {string} name
 * @property {{reason: string, needs_name: boolean, needs_password: boolean} | null} failure
 * @property {ClubView | null} view
 * @property {boolean} connected
 * @property {boolean} can_rejoin
 * @property {number | null} played_revision
 * @property {[number, string]} notice
 */

export {};
