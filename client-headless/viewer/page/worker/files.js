// Offline matches' replays and saves. They are held in memory, and written through to IndexedDB in pieces.

/** Beyond this many replays the oldest are deleted. Saves are kept. */
const MAX_REPLAYS = 50;
const FLUSH_INTERVAL_MS = 1000;

/** @typedef {{name: string, modified: number, bytes: Uint8Array}} Piece */

/** @type {Map<string, Piece[]>} */
const files = new Map();
/** @type {Piece[]} */
const unwritten = [];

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

/** @param {Piece} piece */
function add(piece) {
  files
    .set(piece.name, files.get(piece.name) ?? [])
    .get(piece.name)
    ?.push(piece);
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
  pieces.forEach(add);
  const oldest = [...files.keys()].filter((name) => name.endsWith(".phx")).slice(0, -MAX_REPLAYS);
  for (const name of oldest) files.delete(name);
  keys.forEach((key, place) => files.has(pieces[place].name) || reading.delete(key));
  setInterval(() => {
    if (unwritten.length === 0) return;
    const [batch, writing] = [unwritten.splice(0), store()];
    for (const [name, parts] of Map.groupBy(batch, (piece) => piece.name)) {
      writing.add({ name, modified: Date.now(), bytes: joined(parts) });
    }
    writing.transaction.onabort = () => {
      unwritten.unshift(...batch);
      onFailure(`this browser does not store the match: ${writing.transaction.error?.message}`);
    };
  }, FLUSH_INTERVAL_MS);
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
  const piece = { name, modified: Date.now(), bytes };
  add(piece);
  unwritten.push(piece);
}
