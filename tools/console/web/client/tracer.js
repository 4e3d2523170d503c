// A Tracer client for web pages. This folder depends on nothing outside it.

import { Connection } from './connection.js';
import { Kind, readReport } from './report.js';
import { Subscription } from './subscription.js';
import * as wire from './wire.js';

export { Kind, LinkState, ReportRecord } from './report.js';
export { TracerError } from './wire.js';

/** @typedef {import('./connection.js').State} State */
/** @typedef {import('./subscription.js').Sample} Sample */
/** @typedef {import('./subscription.js').SubscribeOptions} SubscribeOptions */

/**
 * A link to a node's `ws://` or `wss://` listener. It redials and subscribes again by itself.
 * Requests reject with a `TracerError`; while the link is not up that is `transport::down`.
 */
export class Client {
  #connection;
  /** @type {Set<Subscription>} */
  #subscriptions = new Set();
  /** @type {Set<(state: State) => void>} */
  #waiters = new Set();

  /**
   * @param {string} url
   * @param {{ token?: string, onState?: (state: State) => void }} [options]
   */
  constructor(url, { token = '', onState } = {}) {
    this.#connection = new Connection(url, token, (state) => {
      for (const subscription of this.#subscriptions) subscription.resume();
      for (const waiter of this.#waiters) waiter(state);
      onState?.(state);
    });
  }

  get state() {
    return this.#connection.state;
  }

  /**
   * Waits until the link is up. Rejects if the token is refused or the client is closed.
   * @returns {Promise<void>}
   */
  ready() {
    return new Promise((resolve, reject) => {
      /** @param {State} state */
      const waiter = (state) => {
        if (state === 'connecting' || state === 'down') return;
        this.#waiters.delete(waiter);
        if (state === 'up') resolve();
        else
          reject(new wire.TracerError(state === 'refused' ? 'access::denied' : 'transport::down'));
      };
      this.#waiters.add(waiter);
      waiter(this.state);
    });
  }

  /** Dials again, with this token. @param {string} token */
  setToken(token) {
    this.#connection.setToken(token);
  }

  /** The vertex's own value. @param {string} path */
  async read(path) {
    const result = await this.#connection.request('v', wire.Op.read, path);
    return result?.body ?? new Uint8Array();
  }

  /** Resolves once the node has published it. @param {string} path @param {wire.Bytes | string} value */
  async write(path, value) {
    const bytes = typeof value === 'string' ? new TextEncoder().encode(value) : value;
    const payload = wire.opaque(wire.Type.value, bytes);
    await this.#connection.request('r', wire.Op.write, path, { payload });
  }

  /** The names of the vertex's children. @param {string} path */
  async list(path) {
    const field = wire.element('children');
    const result = await this.#connection.request('r', wire.Op.read, path, { field });
    return wire.split(result?.body).map(({ body }) => wire.toText(wire.split(body)[0]?.body));
  }

  /**
   * Records of the node at `mount` and, if it is a gateway, of its domain's members.
   * @param {{ mount?: string, path?: string, kinds?: number }} [options] `path` narrows them.
   */
  async report({ mount = '/', path = '/', kinds = Kind.all } = {}) {
    const field = wire.element('report', kinds);
    const at = wire.join(mount, path);
    return readReport(await this.#connection.request('r', wire.Op.read, at, { field }), mount);
  }

  /**
   * Calls `onSample` with values written at or below `path`, which need not exist yet.
   * @param {string} path @param {(sample: Sample) => void} onSample
   * @param {SubscribeOptions} [options]
   * @returns {{ close(): void }}
   */
  subscribe(path, onSample, options = {}) {
    const onEnd = () => void this.#subscriptions.delete(subscription);
    /** @type {Subscription} */
    const subscription = new Subscription(this.#connection, path, onSample, options, onEnd);
    this.#subscriptions.add(subscription);
    return subscription;
  }

  close() {
    for (const subscription of this.#subscriptions) subscription.close();
    this.#connection.close();
  }
}
