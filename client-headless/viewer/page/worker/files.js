// Offline matches' replays and saves. They are held in memory, and written through to IndexedDB in pieces.

/** Beyond this many replays the oldest are deleted. Saves are kept. */
const MAX_REPLAYS = 50;
const FLUSH_INTERVAL_MS = 1000;

/** @typedef {{name: string, writer: string, modified: number, bytes: Uint8Array}} Piece */

/** Tells this worker's pieces from those of another tab, which may have chosen the same names. */
const WRITER = crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @type {Map<string, Piece[]>} */
const files = new Map();
/** @type {Piece[]} */
const unwritten = [];
let flush = () => {};

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((done, failed) => {
    request.onsuccess = () => done(request.result);
    request.onerror = () => failed(request.error);
  });
}

/** @param {Piece[]} pieces */
function joined(pieces) {
  const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.bytes.length, 0));
  pieces.reduce((at, piece) => (bytes.set(piece.bytes, at), at + piece.bytes.length), 0);
  return bytes;
}

/**
 * Reads the stored files, and starts to store new ones.
 * @param {(reason: string) => void} onFailure
 */
export async function openFiles(onFailure) {
  const opening = indexedDB.open("phalanx", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("pieces", { autoIncrement: true });
  const database = await resultOf(opening);
  const store = () => database.transaction("pieces", "readwrite").objectStore("pieces");
  const reading = store();
  const [keys, pieces] = await Promise.all([resultOf(reading.getAllKeys()), resultOf(reading.getAll())]);
  for (const parts of Map.groupBy(pieces, ({ name, writer }) => `${writer} ${name}`).values()) {
    let { name } = parts[0];
    while (files.has(name)) name = name.replace(/\.\w+$/, "-2$&");
    files.set(
      name,
      parts.map((piece) => Object.assign(piece, { name })),
    );
  }
  const oldest = [...files.keys()].filter((name) => name.endsWith(".phx")).slice(0, -MAX_REPLAYS);
  for (const name of oldest) files.delete(name);
  keys.forEach((key, place) => files.has(pieces[place].name) || reading.delete(key));
  flush = () => {
    if (unwritten.length === 0) return;
    const [batch, writing] = [unwritten.splice(0), store()];
    for (const [name, parts] of Map.groupBy(batch, (piece) => piece.name)) {
      writing.add({ name, writer: WRITER, modified: Date.now(), bytes: joined(parts) });
    }
    writing.transaction.onabort = () => {
      unwritten.unshift(...batch);
      onFailure(`this browser does not store the match: ${writing.transaction.error?.message}`);
    };
    writing.transaction.commit();
  };
  setInterval(flush, FLUSH_INTERVAL_MS);
}

export function listFiles() {
  return JSON.stringify([...files].map(([name, pieces]) => [pieces.at(-1)?.modified, name]));
}

/** @param {string} name */
export function readFile(name) {
  const pieces = files.get(name);
  return pieces && joined(pieces);
}

/**
 * @param {string} name
 * @param {Uint8Array} bytes
 */
export function appendFile(name, bytes) {
  const piece = { name, writer: WRITER, modified: Date.now(), bytes };
  files.set(name, files.get(name) ?? []);
  files.get(name)?.push(piece);
  unwritten.push(piece);
  if (name.endsWith(".save")) flush();
}
