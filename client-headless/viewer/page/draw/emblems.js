// The pictures on units and buttons. Each is a path in a square of 24, to be filled, stroked, or both.

/** @type {Record<string, {fill?: string, stroke?: string}>} */
const PATHS = {
  pick: { stroke: "M6 19L15 8", fill: "M7 4Q18 3 21 15Q15 8 7 4z" },
  sword: { fill: "M20 4L19 8L11 16L8 13L16 5z", stroke: "M6 12L12 18M9 15L5 19" },
  bow: { stroke: "M8 3Q22 12 8 21M3 12H21", fill: "M7 3H8.5V21H7z" },
  shield: { fill: "M12 3L20 6V12Q20 18 12 22Q4 18 4 12V6zM11 7V10H8V12H11V17H13V12H16V10H13V7z" },
  catapult: {
    stroke: "M4 16H20M17 16L8 7M12 16L15 9",
    fill: "M6 2.5a3 3 0 100 6a3 3 0 100-6M7 16a2.6 2.6 0 100 5.2a2.6 2.6 0 100-5.2M17 16a2.6 2.6 0 100 5.2a2.6 2.6 0 100-5.2",
  },
  wings: { fill: "M12 6L14 10Q18 5 23 6Q21 14 14 15L15 20L12 18L9 20L10 15Q3 14 1 6Q6 5 10 10z" },
  star: { fill: "M12 2L14.5 9.5L22 12L14.5 14.5L12 22L9.5 14.5L2 12L9.5 9.5z" },
  keep: {
    fill: "M2 21V6H4.5V8H6V6H8V11H10V9H14V11H16V6H18V8H19.5V6H22V21H14.5V17Q12 13 9.5 17V21zM11.5 9V2L16 3.5L12.5 5V9z",
  },
  house: { fill: "M12 3L22 12H19V21H14V15H10V21H5V12H2z" },
  swords: { stroke: "M4 4L20 20M20 4L4 20M14 19L19 14M5 14L10 19" },
  cog: {
    stroke:
      "M12 6.5a5.5 5.5 0 100 11a5.5 5.5 0 100-11M12 3V6M12 18V21M3 12H6M18 12H21M5.6 5.6L7.8 7.8M16.2 16.2L18.4 18.4M5.6 18.4L7.8 16.2M16.2 7.8L18.4 5.6",
  },
  tower: { fill: "M6 3H9V5H10.5V3H13.5V5H15V3H18V9L16 10L17 21H7L8 10L6 9zM11 11V15H13V11z" },
  gold: { fill: "M3 19L5 13H10.5L11.5 19zM12.5 19L13.5 13H19L21 19zM7.5 12L9 6H15L16.5 12z" },

  attack: { stroke: "M12 6a6 6 0 100 12a6 6 0 100-12M12 2V9M12 15V22M2 12H9M15 12H22" },
  move: { stroke: "M4 12H20M14 6L20 12L14 18" },
  stop: { fill: "M6 6H18V18H6z" },
  hold: { stroke: "M12 3L19 6V12Q19 18 12 21Q5 18 5 12V6z" },
  patrol: { stroke: "M4 8H20M16 4L20 8L16 12M20 16H4M8 12L4 16L8 20" },
  convoy: { stroke: "M4 19L9 9L15 15L20 5", fill: "M9 6a3 3 0 100 6a3 3 0 100-6M15 12a3 3 0 100 6a3 3 0 100-6" },
  gather: { stroke: "M6 19L15 8", fill: "M7 4Q18 3 21 15Q15 8 7 4z" },
  assist: { stroke: "M12 5V19M5 12H19" },
  build: { stroke: "M5 20L14 11", fill: "M10 7L14 3L22 11L18 15z" },
  rally: { stroke: "M7 21V4", fill: "M7 3L20 8L7 13z" },
  cancel: { stroke: "M6 6L18 18M18 6L6 18" },
  back: { stroke: "M20 12H4M10 6L4 12L10 18" },
  stance: { fill: "M12 3L20 6V12Q20 18 12 22z", stroke: "M12 3L4 6V12Q4 18 12 21" },
  aggressive: { stroke: "M4 4L20 20M20 4L4 20M14 19L19 14M5 14L10 19" },
  defensive: { fill: "M12 3L20 6V12Q20 18 12 22Q4 18 4 12V6z" },
  "hold fire": { stroke: "M12 4a8 8 0 100 16a8 8 0 100-16M6.5 6.5L17.5 17.5" },
  open: { stroke: "M4 21V9Q12 -1 20 9V21" },
  close: { stroke: "M4 21V9Q12 -1 20 9V21M9.5 5V21M14.5 5V21M4 14H20" },
  speaker: { fill: "M3 9H7L12 4V20L7 15H3z", stroke: "M15.5 9Q17.5 12 15.5 15M18.5 6Q23 12 18.5 18" },
  muted: { fill: "M3 9H7L12 4V20L7 15H3z", stroke: "M16 9L22 15M22 9L16 15" },
  play: { fill: "M7 4L20 12L7 20z" },
  pause: { fill: "M6 5H10V19H6zM14 5H18V19H14z" },
  earlier: { fill: "M6 6H9V18H6zM19 6V18L10 12z" },
  later: { fill: "M15 6H18V18H15zM5 6V18L14 12z" },
};

/** @param {string | undefined} name */
export function hasEmblem(name) {
  return name !== undefined && Object.hasOwn(PATHS, name);
}

/**
 * Draws an emblem around the origin, or nothing for an unknown name.
 * @param {CanvasRenderingContext2D} context
 * @param {string | undefined} name
 * @param {number} side In pixels.
 * @param {string} colour
 */
export function drawEmblem(context, name, side, colour) {
  if (!name || !hasEmblem(name)) return;
  const { fill, stroke } = PATHS[name];
  context.save();
  context.scale(side / 24, side / 24);
  context.translate(-12, -12);
  Object.assign(context, {
    fillStyle: colour,
    strokeStyle: colour,
    lineWidth: 2.4,
    lineCap: "round",
    lineJoin: "round",
  });
  if (fill) context.fill(new Path2D(fill), "evenodd");
  if (stroke) context.stroke(new Path2D(stroke));
  context.restore();
}
