// The types of the program's messages. docs/viewer.md describes them.

/** @typedef {{x: number, y: number}} Point In cells. */
/** @typedef {{x: number, y: number, width: number, height: number}} Area */
/** @typedef {Record<string, unknown>} Fields */

/**
 * @typedef {object} Control
 * @property {string} label
 * @property {{at: string, side?: number}} target
 * @property {unknown} order
 * @property {Fields} sets
 * @property {"any" | "finished" | "sites" | "link"} subject
 * @property {string[]} kinds
 * @property {string | null} key
 * @property {string | null} menu
 * @property {boolean} is_default
 * @property {Record<string, number>} price
 * @property {Record<string, number>} takes
 * @property {string[]} needs
 * @property {string | null} shows
 * @property {string} hint
 */

/**
 * @typedef {object} Legend
 * @property {Record<string, string>} emblems
 * @property {Control[]} controls
 * @property {string[]} formations
 * @property {string} advice
 * @property {string[]} workers
 * @property {string[]} army
 * @property {[string, string][]} difficulties
 * @property {Record<string, string | undefined>} cap_hints
 */

/**
 * @typedef {object} Preview What it takes to fill in a control's order, and to draw that until its turn comes.
 * @property {number} control Its index in the legend.
 * @property {number[]} units
 * @property {boolean} queued
 * @property {Point} [point]
 * @property {number} [target]
 * @property {Point | null} [facing]
 * @property {string | null} [formation]
 * @property {number} [slot]
 * @property {string} [kind]
 * @property {number} [link]
 */

/** @typedef {{name: string, kind: string, from: Point, to: Point, two_way: boolean, width: number, owner: number | null}} Link */

/**
 * @typedef {object} MapOutline
 * @property {string} name
 * @property {number} width
 * @property {number} height
 * @property {string[]} rows
 * @property {Point[]} starts
 * @property {Point[]} deposits
 * @property {Link[]} [links]
 * @property {Point[][]} [waypoints]
 */

/**
 * @typedef {object} Opening
 * @property {string} game
 * @property {MapOutline} map
 * @property {Partial<Legend> | null} legend
 * @property {number | null} me
 * @property {number[]} teams
 * @property {Record<string, string>[]} options
 * @property {number} tick_rate
 */

/** @typedef {{name: string, bot: boolean, connected: boolean, open?: boolean, is_resigning?: boolean, pauses_left?: number, ready?: boolean, colour?: number | null}} Seat */
/**
 * @typedef {object} End
 * @property {number} ticks
 * @property {string} [aborted]
 * @property {{ending: string, winners: number[], scores: number[]}} [outcome]
 * @property {string | null} decided_by
 * @property {number | null} taken_over_at
 */

/** @typedef {{kind: string, good_to: number, detail: string}} Problem Why a replay does not verify. */

/** @typedef {{name: string, choices: string[]}} SeatOption */
/** @typedef {{map: string | null, bots: string[], teams: number[], options: Record<string, string>[]}} Choice */
/** @typedef {{file: string, is_save: boolean, map: string, players: string[], seconds: number, modified_unix_ms: number}} StoredMatch */
/** @typedef {{maps: string[], strategies: string[], choice: Choice, problem: string | null, stored: StoredMatch[], seat_options: SeatOption[], hosts: {name: string, address: string, url: string}[]}} Menu */

/**
 * @typedef {object} Status
 * @property {"replay" | "online" | "offline"} mode
 * @property {"no_match" | "connecting" | "lobby" | "running" | "ended" | "failed"} phase
 * @property {Seat[]} seats
 * @property {boolean} playing
 * @property {number} speed
 * @property {End | null} end
 * @property {string | null} [fault]
 * @property {Problem | null} [problem]
 * @property {boolean} [is_verified]
 * @property {string | null} [signer]
 * @property {boolean} [is_save]
 * @property {boolean} [is_review]
 * @property {boolean} [is_loading]
 * @property {number | null} [seeking]
 * @property {number} [last_tick]
 * @property {number | null} [paused_by]
 * @property {number | null} [pause_seconds_left]
 * @property {string | null} [held]
 * @property {{delay_s: number, stall: string | null} | null} [feed]
 * @property {{audience: string, text: string}[]} [unsent_chat]
 * @property {{missing: number[], agreed: number[], seconds_left: number | null} | null} [outage]
 * @property {{kind: string, target: number, ballots: [number, boolean | null][], seconds_left: number} | null} [vote]
 * @property {boolean} [in_club]
 * @property {number | null} [countdown_s]
 * @property {boolean} [connected]
 * @property {number | null} [ping_ms]
 * @property {{is_there: boolean, is_withheld?: boolean, file?: string | null, problem: string | null} | null} [replay]
 */

/**
 * @typedef {object} Note
 * @property {string} event
 * @property {number} tick
 * @property {number} [player]
 * @property {string} [text]
 * @property {string} [audience]
 * @property {string} [reason]
 * @property {string} [vote]
 * @property {number} [by]
 * @property {boolean} [passed]
 */

/** @typedef {{from: number, to: number, deaths: number, at: Point | null, losses: Record<string, number>}} Battle */

/**
 * @typedef {object} Survey
 * @property {number} done
 * @property {{tick: number, players: Fields[] | null}[]} samples
 * @property {Battle[]} battles
 * @property {Note[]} notes
 */

/** @typedef {{kind: number, owner: number | null, shape: string, extent: [number, number], mood: string, heading?: number}} Style */
/** @typedef {{corner: [number, number], side: number, size: [number, number], runs: number[]}} Tiles */
/** @typedef {{overlay: string, points: [number, number][], weight: number}} Mark */
/** @typedef {{event?: string, tick: number, at?: Point, owner?: number, splash?: number, target?: number, lands?: number}} Happening */
/** @typedef {Fields & {id: number, kind: string, owner: number | null, at: Point, health?: [number, number], queue?: string[], trained?: number, built?: number, rally?: Point, waypoints?: Point[], unconfirmed?: number}} Inspected */

/**
 * @typedef {object} OwnUnits A summary of the player's units on the whole map.
 * @property {Record<string, number>} idle_by_kind It has every kind of which one is finished.
 * @property {{tick: number, at: [number, number]} | null} struck
 * @property {{id: number, kind: string, shape: string, at: [number, number]}[] | null} found
 */

/**
 * @typedef {object} Header
 * @property {number} tick
 * @property {string | null} hash
 * @property {number} jumps
 * @property {number} count
 * @property {[number, number]} corner
 * @property {number} span
 * @property {string[]} kinds
 * @property {Style[]} styles
 * @property {[number, number, number, number, number][]} missiles
 * @property {Tiles[]} fog
 * @property {[number, number, string][]} ground
 * @property {number[]} closed_links
 * @property {Mark[]} marks
 * @property {Happening[]} events
 * @property {Inspected[]} inspected
 * @property {{players?: Fields[], defeated?: number[]}} detail
 * @property {{of: number, gone: number[], middle: [number, number] | null}} selection
 * @property {OwnUnits | null} own
 * @property {Preview[]} pending
 * @property {{side: number, count: number} | null} minimap
 */

export {};
