// A WebSocket that redials, and routes each frame by its seed.

import * as wire from './wire.js';

const { Op, TracerError, Type } = wire;

/** @typedef {import('./wire.js').Bytes} Bytes */
/** @typedef {import('./wire.js').Tlv} Tlv */

/**
 * `refused` means that the token is wrong or missing; it lasts until `setToken`.
 * @typedef {'connecting' | 'up' | 'down' | 'refused' | 'closed'} State
 */

/**
 * Whoever has a seed: an open request, or a subscription.
 * @typedef {object} Addressee
 * @property {(result?: Tlv) => void} onResult
 * @property {(error: wire.TracerError) => void} onError
 * @property {(children: Tlv[]) => void} [onDelivery]
 * @property {(note?: Tlv) => void} [onBarrier]
 */

const REQUEST_TIMEOUT_MS = 5000;
const CHECK_PERIOD_MS = 2000;
const MOST_SILENT_CHECKS = 5;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const REFUSALS = [4401, 4403];
// The node hangs up on a larger one.
const MAX_FRAME_BYTES = 16 << 20;

export class Connection {
  /** @type {State} */
  state = 'connecting';
  #url;
  #token;
  #onState;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<string, Addressee>} */
  #addressees = new Map();
  #pause = FIRST_PAUSE_MS;
  #silentChecks = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #redial;
  #checker = setInterval(() => this.#check(), CHECK_PERIOD_MS);

  /** @param {string} url @param {string} token @param {(state: State) => void} onState */
  constructor(url, token, onState) {
    this.#url = url;
    this.#token = token;
    this.#onState = onState;
    this.#dial();
  }

  /** @param {string} token */
  setToken(token) {
    if (this.state === 'closed') return;
    this.#token = token;
    this.#hangUp('connecting');
    this.#dial();
  }

  close() {
    clearInterval(this.#checker);
    this.#hangUp('closed');
  }

  /**
   * A new seed of this kind, whose frames go to `addressee` until `forget` or the link's end. It is
   * random because a forwarder passes on a reader's reply only to a seed that cannot be guessed.
   * @param {string} kind @param {Addressee} addressee
   */
  enlist(kind, addressee) {
    let seed;
    do seed = `/~${kind}${crypto.getRandomValues(new Uint32Array(1))[0].toString(16)}`;
    while (this.#addressees.has(seed));
    this.#addressees.set(seed, addressee);
    return seed;
  }

  /** @param {string} seed */
  forget(seed) {
    this.#addressees.delete(seed);
  }

  /**
   * @param {number} op @param {string} path @param {string} seed
   * @param {{ field?: Bytes, payload?: Bytes }} parts
   */
  send(op, path, seed, { field, payload }) {
    const children = [wire.number(op, 1), wire.path(path), field, wire.path(seed), payload];
    const frame = wire.nest(Type.fwd, ...children.filter((child) => child !== undefined));
    if (frame.length > MAX_FRAME_BYTES) {
      throw new TracerError('flow::backpressure', 'a frame is at most 16 MiB');
    }
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(frame);
  }

  /**
   * @param {string} kind @param {number} op @param {string} path
   * @param {{ field?: Bytes, payload?: Bytes }} [parts]
   * @returns {Promise<Tlv | undefined>}
   */
  async request(kind, op, path, parts = {}) {
    if (this.#socket?.readyState !== WebSocket.OPEN) throw new TracerError('transport::down');
    let seed = '';
    let deadline;
    try {
      return await new Promise((onResult, onError) => {
        seed = this.enlist(kind, { onResult, onError });
        deadline = setTimeout(onError, REQUEST_TIMEOUT_MS, new TracerError('flow::timeout'));
        this.send(op, path, seed, parts);
      });
    } finally {
      clearTimeout(deadline);
      this.forget(seed);
    }
  }

  #dial() {
    const socket = new WebSocket(this.#url);
    this.#socket = socket;
    this.#silentChecks = 0;
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => {
      if (this.#token) socket.send(new TextEncoder().encode(this.#token));
      // A token's acceptance has no signal, so the link is up once anything is answered.
      this.#probe();
    };
    socket.onmessage = ({ data }) => this.#receive(new Uint8Array(data));
    socket.onclose = ({ code }) =>
      REFUSALS.includes(code) ? this.#hangUp('refused') : this.#lose();
  }

  #probe() {
    this.request('p', Op.read, '/').catch(() => {});
  }

  // Checks are counted rather than timed, so that a sleeping tab does not blame the node.
  #check() {
    if (!this.#socket) return;
    if (++this.#silentChecks > MOST_SILENT_CHECKS) this.#lose();
    else if (this.#silentChecks > 1) this.#probe();
  }

  #lose() {
    this.#hangUp('down');
    if (this.state !== 'down') return;
    this.#redial = setTimeout(() => this.#dial(), this.#pause);
    this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_MS);
  }

  /** @param {State} state */
  #hangUp(state) {
    clearTimeout(this.#redial);
    if (this.#socket) {
      Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
      this.#socket = undefined;
    }
    const orphans = [...this.#addressees.values()];
    this.#addressees.clear();
    for (const orphan of orphans) orphan.onError(new TracerError('transport::down'));
    this.#enter(state);
  }

  /** @param {State} state */
  #enter(state) {
    if (state === this.state) return;
    this.state = state;
    if (state === 'up') this.#pause = FIRST_PAUSE_MS;
    this.#onState(state);
  }

  /** @param {Bytes} bytes */
  #receive(bytes) {
    this.#silentChecks = 0;
    this.#enter('up');
    const [frame] = wire.split(bytes);
    const [op, dst, src, ...rest] = frame?.type === Type.fwd ? wire.split(frame.body) : [];
    if (src?.type !== Type.path) return;
    const addressee = this.#addressees.get(wire.toPath(dst.body));
    switch (op.body[0] & 0x3f) {
      case Op.reply:
        if (rest[0]?.body[0] === 0) addressee?.onResult(rest[1]);
        else addressee?.onError(wire.errorOf(rest[1]));
        break;
      case Op.write:
        addressee?.onDelivery?.(rest);
        break;
      case Op.read: {
        // A publisher's flush waits for this answer.
        const route = [src, dst].map(({ body }) => wire.opaque(Type.path, body));
        this.#socket?.send(
          wire.nest(Type.fwd, wire.number(Op.reply, 1), ...route, wire.number(0, 1)),
        );
        addressee?.onBarrier?.(rest[0]);
      }
    }
  }
}
