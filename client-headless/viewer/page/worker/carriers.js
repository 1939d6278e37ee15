// The connections from a worker to the page's host: WebTransport, or a WebSocket where that is not to be had.

/** How long WebTransport may take before a WebSocket is used. Blocked UDP gives no error, only silence. */
const WEB_TRANSPORT_WAIT_MS = 2000;
/** A WebSocket has no backpressure, so a write waits while this much is unsent. */
const MAX_BUFFERED_BYTES = 64 << 10;
/** Each datagram repeats the ones before it, so an old one is of no use. */
const MAX_DATAGRAM_AGE_MS = 200;

/** @param {number} ms */
const delay = (ms) => new Promise((done) => setTimeout(done, ms));

/** One connection. The module uses it once `ready` resolves. */
export class Carrier {
  hasDatagrams = false;
  isClosed = false;
  /** @type {() => Promise<Uint8Array | undefined>} */
  read = async () => undefined;
  /** @type {(bytes: Uint8Array<ArrayBuffer>) => Promise<unknown>} */
  write = async () => undefined;
  /** @type {() => Promise<Uint8Array | undefined>} */
  readDatagram = async () => undefined;
  /** @type {(bytes: Uint8Array) => void} */
  sendDatagram = () => {};
  #hangUp = () => {};
  #hasGivenUpWebTransport = false;

  /**
   * @param {URL} page
   * @param {string | null} only The one transport to try: "webtransport" or "websocket".
   */
  constructor(page, only) {
    this.ready = this.#open(page, only);
  }

  close() {
    this.isClosed = true;
    this.#hangUp();
  }

  /**
   * @param {URL} page
   * @param {string | null} only
   */
  async #open(page, only) {
    if (only !== "websocket") {
      const opening = this.#openWebTransport(page);
      const late = only
        ? []
        : [delay(WEB_TRANSPORT_WAIT_MS).then(() => Promise.reject(new Error("WebTransport timed out")))];
      try {
        return void Object.assign(this, await Promise.race([opening, ...late]));
      } catch (error) {
        opening.catch(() => {});
        this.#hangUp();
        if (only || this.isClosed) throw error;
        this.#hasGivenUpWebTransport = true;
      }
    }
    Object.assign(this, await this.#openWebSocket(page));
  }

  /** @param {URL} page */
  async #openWebTransport(page) {
    if (!("WebTransport" in globalThis)) throw new Error("this page can't use WebTransport");
    /** @type {{port: number, hashes: number[][]}} */
    const { port, hashes } = await (await fetch(new URL("transport.json", page))).json();
    if (this.isClosed || this.#hasGivenUpWebTransport) throw new Error("the attempt was cancelled");
    const serverCertificateHashes = hashes.map((hash) => ({ algorithm: "sha-256", value: Uint8Array.from(hash) }));
    const session = new WebTransport(`https://${page.hostname}:${port}/`, { serverCertificateHashes });
    session.closed.catch(() => {});
    this.#hangUp = () => {
      try {
        session.close();
      } catch {
        // Firefox refuses to close a session that is still connecting. It then fails or idles out by itself.
      }
    };
    await session.ready;
    const stream = await session.createBidirectionalStream();
    const [reader, writer] = [stream.readable.getReader(), stream.writable.getWriter()];
    /** @type {WebTransportDatagramDuplexStream & {createWritable?: () => WritableStream}} */
    const datagrams = Object.assign(session.datagrams, { outgoingMaxAge: MAX_DATAGRAM_AGE_MS });
    const [incoming, outgoing] = [
      datagrams.readable.getReader(),
      (datagrams.createWritable?.() ?? datagrams.writable).getWriter(),
    ];
    return {
      hasDatagrams: true,
      read: async () => (await reader.read()).value,
      write: (/** @type {Uint8Array} */ bytes) => writer.write(bytes),
      readDatagram: async () => (await incoming.read()).value,
      sendDatagram: (/** @type {Uint8Array} */ bytes) => void outgoing.write(bytes).catch(() => {}),
    };
  }

  /** @param {URL} page */
  async #openWebSocket(page) {
    const url = Object.assign(new URL("socket", page), { protocol: page.protocol.replace("http", "ws") });
    const socket = Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
    this.#hangUp = () => socket.close();
    const messages = new ReadableStream({
      start(queue) {
        socket.onmessage = ({ data }) => queue.enqueue(new Uint8Array(data));
        socket.onclose = () => queue.close();
      },
    }).getReader();
    await new Promise((opened, failed) => {
      socket.onopen = opened;
      socket.onerror = () => failed(new Error("its web server does not answer"));
    });
    return {
      read: async () => (await messages.read()).value,
      write: async (/** @type {Uint8Array<ArrayBuffer>} */ bytes) => {
        while (socket.readyState === WebSocket.OPEN && socket.bufferedAmount > MAX_BUFFERED_BYTES) await delay(10);
        if (socket.readyState !== WebSocket.OPEN) throw new Error("it is closed");
        socket.send(bytes);
      },
    };
  }
}
