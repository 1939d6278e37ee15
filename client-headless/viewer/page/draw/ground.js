// Paints terrain pixel by pixel, with rounded edges, shores and shadows.

/** The terrain signs, in the order of their numbers. Any other is the last kind. */
export const SIGNS = ".=^~#?";
const [ROUGH, WATER, WALL] = [2, 3, 4];
export const COLOURS = [
  [158, 172, 122],
  [205, 187, 146],
  [112, 138, 92],
  [84, 138, 168],
  [122, 120, 118],
  [160, 140, 170],
];

const NOISE = new Float32Array(256 * 256);
for (let place = 0, seed = 1; place < NOISE.length; place++) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  NOISE[place] = seed / 2 ** 31 - 1;
}

/** @param {number} share */
function ease(share) {
  return share * share * (3 - 2 * share);
}

/**
 * Smooth noise from -1 to 1.
 * @param {number} x
 * @param {number} y
 */
function noise(x, y) {
  const left = Math.floor(x);
  const top = Math.floor(y);
  const u = ease(x - left);
  const v = ease(y - top);
  const upper = (top & 255) << 8;
  const lower = ((top + 1) & 255) << 8;
  const above = NOISE[upper | (left & 255)] * (1 - u) + NOISE[upper | ((left + 1) & 255)] * u;
  const below = NOISE[lower | (left & 255)] * (1 - u) + NOISE[lower | ((left + 1) & 255)] * u;
  return above * (1 - v) + below * v;
}

export class Ground {
  /** @param {{width: number, height: number, rows: string[]}} map */
  constructor({ width, height, rows }) {
    this.width = width;
    this.height = height;
    this.cells = new Uint8Array(width * height);
    const numbers = new Uint8Array(128).fill(SIGNS.length - 1);
    [...SIGNS].forEach((sign, number) => (numbers[sign.charCodeAt(0)] = number));
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) this.cells[y * width + x] = numbers[rows[y].charCodeAt(x) & 127];
    }
  }

  /**
   * Returns a cell's terrain. Coordinates are clamped to the map.
   * @param {number} x
   * @param {number} y
   */
  at(x, y) {
    return this.cells[
      Math.min(Math.max(y, 0), this.height - 1) * this.width + Math.min(Math.max(x, 0), this.width - 1)
    ];
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  isFirm(x, y) {
    return x >= 0 && y >= 0 && x < this.width && y < this.height && ![WATER, WALL].includes(this.at(x, y));
  }

  /**
   * How much of the four cells around a point is of one terrain, from 0 to 1. Along a straight edge it is a half.
   * @param {number} terrain
   * @param {number} x
   * @param {number} y
   */
  share(terrain, x, y) {
    const left = Math.floor(x - 0.5);
    const top = Math.floor(y - 0.5);
    const u = ease(x - 0.5 - left);
    const v = ease(y - 0.5 - top);
    const above = (this.at(left, top) === terrain ? 1 - u : 0) + (this.at(left + 1, top) === terrain ? u : 0);
    const below = (this.at(left, top + 1) === terrain ? 1 - u : 0) + (this.at(left + 1, top + 1) === terrain ? u : 0);
    return above * (1 - v) + below * v;
  }

  /**
   * Which terrains are in a cell or next to it, as bits.
   * @param {number} x
   * @param {number} y
   */
  around(x, y) {
    let bits = 0;
    for (let near = 0; near < 9; near++) bits |= 1 << this.at(x - 1 + (near % 3), y - 1 + Math.floor(near / 3));
    return bits;
  }

  /**
   * @param {ImageData} image
   * @param {number} left The image's first cell.
   * @param {number} top
   * @param {number} density Pixels a cell.
   */
  paint(image, left, top, density) {
    const colour = new Float32Array(3);
    const across = Math.min(image.width / density, this.width - left);
    const down = Math.min(image.height / density, this.height - top);
    for (let cell = 0; cell < across * down; cell++) {
      const [column, row] = [cell % across, Math.floor(cell / across)];
      const nearby = this.around(left + column, top + row);
      for (let pixel = 0; pixel < density * density; pixel++) {
        const x = column * density + (pixel % density);
        const y = row * density + Math.floor(pixel / density);
        this.shade(colour, left + (x + 0.5) / density, top + (y + 0.5) / density, nearby, density);
        const at = 4 * (y * image.width + x);
        image.data[at] = colour[0];
        image.data[at + 1] = colour[1];
        image.data[at + 2] = colour[2];
        image.data[at + 3] = 255;
      }
    }
  }

  /**
   * Lays the nearby terrains over each other, in the order of their numbers.
   * @param {Float32Array} colour Receives the result.
   * @param {number} x
   * @param {number} y
   * @param {number} nearby
   * @param {number} density
   */
  shade(colour, x, y, nearby, density) {
    const broad = noise(x * 0.11, y * 0.11);
    const fine = noise(x * 1.3 + 40, y * 1.3);
    let isFirst = true;
    for (let terrain = 0; terrain < COLOURS.length; terrain++) {
      if (!(nearby & (1 << terrain))) continue;
      const share = nearby === 1 << terrain ? 1 : this.share(terrain, x, y);
      const depth = share - 0.47 + fine * (terrain === WALL ? 0.05 : 0.12);
      const cover = isFirst ? 1 : Math.min(Math.max(0.5 + depth * (terrain < WATER ? 4 : density), 0), 1);
      let light = 1 + 0.045 * broad + 0.014 * fine;
      if (terrain === ROUGH) light += 0.11 * Math.tanh(4 * noise(x * 2.1, y * 2.1 + 90));
      if (terrain === WATER) light += 0.5 * Math.max(0.42 - depth, 0) + 0.025 * noise(x * 0.7, y * 3.5);
      if (terrain === WALL) {
        const behind = nearby === 1 << WALL ? 1 : this.share(WALL, x - 0.2, y - 0.32);
        // Rock: facets that catch the light, and a bright edge towards it.
        const facet = noise(x * 1.1 + 9, y * 1.1) - noise(x * 1.1 + 8.8, y * 1.1 - 0.3);
        light += 0.09 * Math.tanh(5 * facet) + 0.3 * Math.tanh(3 * (share - behind));
        const shadow = 1 - 0.42 * Math.min(behind * 1.4, 1);
        if (!isFirst) for (let part = 0; part < 3; part++) colour[part] *= shadow;
      }
      for (let part = 0; part < 3; part++) colour[part] += (COLOURS[terrain][part] * light - colour[part]) * cover;
      isFirst = false;
    }
  }
}
