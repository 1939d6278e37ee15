// Making and finding elements. Text always goes in as text, so no name or line of chat can become markup.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function typed(id, type) {
  const found = byId(id);
  if (!(found instanceof type)) throw new Error(`#${id} is no ${type.name}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string | null | undefined | false)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Makes a drop-down list. Without a value, it shows "Mixed".
 * @param {string} label
 * @param {string[][]} options Each is a value and its text.
 * @param {string | undefined} value
 * @param {(value: string) => unknown} onChange
 */
export function dropDown(label, options, value, onChange) {
  const mixed = value === undefined && make("option", { value: "", disabled: true }, "Mixed");
  const select = make(
    "select",
    { ariaLabel: label },
    mixed,
    ...options.map(([value, text]) => make("option", { value }, text)),
  );
  select.value = value ?? "";
  select.onchange = () => void onChange(select.value);
  return select;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills an element anew, but only if what it shows has changed. A button that is replaced under the pointer misses its click.
 * @param {Element} element
 * @param {unknown} facts All that the content depends on.
 * @param {() => (Node | string | null | undefined | false)[]} content
 */
export function fill(element, facts, content) {
  const key = JSON.stringify(facts);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  element.replaceChildren(...content().flatMap((child) => child || []));
}

/**
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  const element = byId(id);
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Turns an identifier from a game's data into words.
 * @param {string} name
 */
export function words(name) {
  return name.replaceAll("_", " ");
}

/**
 * Makes a sentence of a message from the program.
 * @param {string} text
 */
export function sentence(text) {
  const plain = text.replaceAll("`", "");
  return plain.charAt(0).toUpperCase() + plain.slice(1) + (/[.…?]$/.test(plain) ? "" : ".");
}

/** Joins names with commas and "and". */
export const listFormat = new Intl.ListFormat("en");

export const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * Sets the click handlers of elements, by their ids.
 * @param {Record<string, () => unknown>} handlers
 */
export function onClicks(handlers) {
  for (const [id, handler] of Object.entries(handlers)) byId(id).onclick = () => void handler();
}

/**
 * Sets the handler of a file input. It is called also if the same file is chosen again.
 * @param {HTMLInputElement} input
 * @param {(file: File) => unknown} handler
 */
export function onFileChosen(input, handler) {
  input.onchange = () => {
    if (input.files?.[0]) handler(input.files[0]);
    input.value = "";
  };
}

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser can't draw on a canvas");
  return context;
}

/**
 * @param {number} width
 * @param {number} height
 */
export function newCanvas(width, height) {
  return contextOf(make("canvas", { width: Math.max(1, Math.ceil(width)), height: Math.max(1, Math.ceil(height)) }));
}

/**
 * Gives a canvas one pixel for each of the screen's, and clears it. Drawing is then in the page's pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number}} size
 */
export function prepare(canvas, size = { width: canvas.clientWidth, height: canvas.clientHeight }) {
  const [width, height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = contextOf(canvas);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, size.width, size.height);
  return context;
}

/**
 * Returns a pointer's position within an element.
 * @param {MouseEvent} event
 * @param {Element} element
 */
export function pixelOf(event, element) {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}
