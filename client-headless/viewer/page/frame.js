// One tick of what is in view, read in place from the bytes that came.

/** @import { Header, Point } from "./types.js" */

/** The parts of a cell in which marks and the selection's middle are given. */
export const FINE = 65536;
const STEP_PARTS = 60;
const EXTENT_PARTS = 32;
const TURN_PARTS = 32;
const DOT_BYTES = 8;
const NO_OWNER = 255;
const [IS_REMEMBERED, IS_SITE] = [1, 2];

/**
 * @typedef {object} Look The appearance that units of one style share.
 * @property {string} kind
 * @property {number | null} owner
 * @property {string} shape
 * @property {string} mood
 * @property {number} [heading] The angle at which a vehicle faces.
 * @property {number} halfWidth
 * @property {number} halfHeight
 */

/** @typedef {Look & Point & {id: number, isBuilt: boolean}} Unit */

/** @typedef {Pick<Unit, "id" | "owner" | "x" | "y" | "halfWidth" | "mood" | "isBuilt">} Dot A square of the minimap, with one of its units. */

/**
 * @param {DataView} bytes
 * @param {number} side In cells.
 * @returns {Dot[]}
 */
function readDots(bytes, side) {
  return Array.from({ length: bytes.byteLength / DOT_BYTES }, (_, place) => {
    const [x, y, owner, flags] = [0, 1, 2, 3].map((offset) => bytes.getUint8(place * DOT_BYTES + offset));
    return {
      id: bytes.getUint32(place * DOT_BYTES + 4, true),
      owner: owner === NO_OWNER ? null : owner,
      x: (x + 0.5) * side,
      y: (y + 0.5) * side,
      halfWidth: side / 2,
      mood: flags & IS_REMEMBERED ? "remembered" : "plain",
      isBuilt: !(flags & IS_SITE),
    };
  });
}

export class Frame {
  /** @param {ArrayBuffer} bytes */
  constructor(bytes) {
    const length = new DataView(bytes).getUint32(0, true);
    /** @type {Header} */
    this.header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
    const { count, kinds, styles, minimap, span } = this.header;
    const start = 4 + length;
    this.count = count;
    this.ids = new Uint32Array(bytes, start, count);
    this.xs = new Uint16Array(bytes, start + 4 * count, count);
    this.ys = new Uint16Array(bytes, start + 6 * count, count);
    this.styles = new Uint16Array(bytes, start + 8 * count, count);
    this.stepXs = new Int8Array(bytes, start + 10 * count, count);
    this.stepYs = new Int8Array(bytes, start + 11 * count, count);
    this.damage = new Uint8Array(bytes, start + 12 * count, count);
    this.unbuilt = new Uint8Array(bytes, start + 13 * count, count);
    this.dots = minimap && readDots(new DataView(bytes, start + 14 * count, DOT_BYTES * minimap.count), minimap.side);
    this.grain = span / 65536;
    this.left = this.header.corner[0];
    this.top = this.header.corner[1];
    /** @type {Look[]} */
    this.looks = styles.map(({ kind, owner, shape, mood, extent, heading }) => ({
      kind: kinds[kind],
      owner,
      shape,
      mood,
      heading: heading && (2 * Math.PI * heading) / TURN_PARTS,
      halfWidth: extent[0] / EXTENT_PARTS,
      halfHeight: extent[1] / EXTENT_PARTS,
    }));
  }

  /**
   * @param {number} place
   * @param {number} lag The share of its last step that a unit has yet to be drawn taking.
   */
  x(place, lag = 0) {
    return this.left + this.xs[place] * this.grain - (this.stepXs[place] * lag) / STEP_PARTS;
  }

  /**
   * @param {number} place
   * @param {number} lag
   */
  y(place, lag = 0) {
    return this.top + this.ys[place] * this.grain - (this.stepYs[place] * lag) / STEP_PARTS;
  }

  /**
   * @param {number} place
   * @returns {Unit}
   */
  unit(place) {
    const look = this.looks[this.styles[place]];
    return { ...look, id: this.ids[place], x: this.x(place), y: this.y(place), isBuilt: this.unbuilt[place] === 0 };
  }

  /**
   * The units whose middles are in a rectangle.
   * @param {Point} a One corner.
   * @param {Point} b The opposite one.
   */
  unitsBetween(a, b) {
    const units = [];
    for (let place = 0; place < this.count; place++) {
      const [x, y] = [this.x(place), this.y(place)];
      if ((x - a.x) * (x - b.x) <= 0 && (y - a.y) * (y - b.y) <= 0) units.push(this.unit(place));
    }
    return units;
  }

  /** @param {Point} point */
  buildingAt({ x, y }) {
    return this.styles.some((style, place) => {
      const { shape, halfWidth, halfHeight } = this.looks[style];
      return (
        shape === "building" && Math.abs(this.x(place) - x) < halfWidth && Math.abs(this.y(place) - y) < halfHeight
      );
    });
  }

  /**
   * Returns the unit under a click. A mobile unit wins over the building under it.
   * @param {Point} point
   * @param {number} slack How far a click may miss, in cells.
   */
  unitAt(point, slack) {
    let [best, least] = [-1, Infinity];
    for (let place = 0; place < this.count; place++) {
      const look = this.looks[this.styles[place]];
      const [dx, dy] = [Math.abs(this.x(place) - point.x), Math.abs(this.y(place) - point.y)];
      const isBuilding = look.shape === "building";
      const miss = isBuilding
        ? Math.max(dx - look.halfWidth, dy - look.halfHeight)
        : Math.hypot(dx, dy) - look.halfWidth;
      const rank = isBuilding ? Math.max(miss, 0) : miss;
      if (miss <= slack && rank < least) [best, least] = [place, rank];
    }
    return best < 0 ? null : this.unit(best);
  }
}
