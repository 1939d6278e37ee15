// The types of the program's messages. docs/viewer.md describes them.

/** @typedef {{x: number, y: number}} Point In cells. */
/** @typedef {{x: number, y: number, width: number, height: number}} Area */
/** @typedef {Record<string, unknown>} Fields */

/**
 * @typedef {object} Control
 * @property {string} label
 * @property {{at: string, side?: number}} target
 * @property {unknown} order
 * @property {string[]} kinds
 * @property {string | null} key
 * @property {string | null} menu
 * @property {boolean} is_default
 * @property {Record<string, number>} price
 * @property {string[]} needs
 * @property {string | null} shows
 * @property {string} hint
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
 * @property {{emblems: Record<string, string>, controls: Control[], formations: string[], advice: string} | null} legend
 * @property {number | null} me
 * @property {number[]} teams
 * @property {number} tick_rate
 */

/** @typedef {{name: string, bot: boolean, connected: boolean, open?: boolean, pauses_left?: number}} Seat */
/**
 * @typedef {object} End
 * @property {number} ticks
 * @property {string} [aborted]
 * @property {{ending: string, winners: number[], scores: number[]}} [outcome]
 * @property {string | null} decided_by
 * @property {number | null} taken_over_at
 */

/**
 * @typedef {object} Status
 * @property {"replay" | "online" | "offline"} mode
 * @property {"connecting" | "lobby" | "running" | "ended" | "failed"} phase
 * @property {Seat[]} seats
 * @property {boolean} playing
 * @property {number} speed
 * @property {End | null} end
 * @property {string | null} fault
 * @property {number | null} [seeking]
 * @property {number} [last_tick]
 * @property {number | null} [paused_by]
 * @property {string | null} [held]
 * @property {{missing: number[], agreed: number[], seconds_left: number | null} | null} [outage]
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
 */

/** @typedef {{from: number, to: number, deaths: number, at: Point | null}} Battle */

/**
 * @typedef {object} Survey
 * @property {number} done
 * @property {{tick: number, players: Fields[] | null}[]} samples
 * @property {Battle[]} battles
 * @property {Note[]} notes
 * @property {string | null} fault
 */

/** @typedef {{kind: number, owner: number | null, shape: string, extent: [number, number], mood: string, heading?: number}} Style */
/** @typedef {{corner: [number, number], side: number, size: [number, number], runs: number[]}} Tiles */
/** @typedef {{overlay: string, points: [number, number][], weight: number}} Mark */
/** @typedef {{event?: string, tick: number, at?: Point, owner?: number, splash?: number, target?: number, lands?: number}} Happening */
/** @typedef {Fields & {id: number, kind: string, owner: number | null, at: Point, health?: [number, number], queue?: string[], trained?: number, built?: number, rally?: Point}} Inspected */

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
 * @property {{kinds: number[], struck: {tick: number, at: [number, number]} | null} | null} own
 * @property {{side: number, count: number} | null} minimap
 */

export {};
