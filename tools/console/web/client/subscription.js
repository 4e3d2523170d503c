// One subscription: its credit, its lease, and asking again when it breaks.

import * as wire from './wire.js';

const { Op, TracerError, Type } = wire;

/** @typedef {import('./wire.js').Tlv} Tlv */

/**
 * @typedef {object} Sample
 * @property {string} path The vertex that was written.
 * @property {wire.Bytes} bytes
 * @property {number} lost Values missed just before this one.
 * @property {boolean} resumed A link was down, so more may be missing.
 */

/**
 * @typedef {object} SubscribeOptions
 * @property {boolean} [every] Queue every value, so that a waiting publisher waits for this page.
 *   By default the node skips to each vertex's newest value whenever the page is behind.
 * @property {boolean} [exact] Hear this vertex only, and do not count as one of its subscribers.
 * @property {boolean} [current] Start with the stored values.
 * @property {(error?: wire.TracerError) => void} [onState] Called with nothing once it is live,
 *   and with the cause when it is refused or breaks. It keeps asking by itself.
 */

// A few hundred small values: all that can ever be queued ahead of a click.
const WINDOW = 32 << 10;
const CHARGE_PER_VALUE = 64;
const RUN_BYTES = 4096;
const START_WITH_STORED = 0x20;
const LATEST = 1;
const EXACT = 2;
const RETRY_MS = 1000;
const MOST_UNANSWERED = 8;

export class Subscription {
  #connection;
  #path;
  #onSample;
  #options;
  #onEnd;
  #ended = false;
  #lost = 0;
  #resumed = false;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #timer;
  // The rest starts afresh with each request to subscribe.
  #seed = '';
  #origin = '';
  /** @type {number | undefined} */
  #slot;
  #asking = false;
  #window = WINDOW;
  #values = 0;
  #charge = 0;
  #granted = 0;
  #unanswered = 0;

  /**
   * @param {import('./connection.js').Connection} connection
   * @param {string} path
   * @param {(sample: Sample) => void} onSample
   * @param {SubscribeOptions} options
   * @param {() => void} onEnd
   */
  constructor(connection, path, onSample, options, onEnd) {
    this.#connection = connection;
    this.#path = wire.toPath(wire.split(wire.path(path))[0].body);
    this.#onSample = onSample;
    this.#options = options;
    this.#onEnd = onEnd;
    this.resume();
  }

  /** No callback runs after this. */
  close() {
    this.#ended = true;
    this.#onEnd();
    // Its slot is not known until the answer comes.
    if (!this.#asking) this.#withdraw();
  }

  /** Asks the node, unless that is done or the link is down. */
  resume() {
    if (this.#seed || this.#ended || this.#connection.state !== 'up') return;
    this.#origin = this.#path;
    this.#values = this.#charge = this.#granted = this.#unanswered = 0;
    this.#asking = true;
    this.#seed = this.#connection.enlist('s', {
      onResult: (result) => (this.#asking ? this.#onGrant(result) : this.#onProgress(result)),
      onError: (error) => this.#onBroken(error),
      onDelivery: (children) => this.#onDelivery(children),
      onBarrier: (note) => this.#onProgress(note),
    });
    const { every, exact, current } = this.#options;
    const terms = wire.settings({
      delivery_policy: wire.number(current ? START_WITH_STORED : 0, 2),
      credit: wire.number(WINDOW, 4),
      run: wire.number(RUN_BYTES, 2),
      mode: wire.number((every ? 0 : LATEST) | (exact ? EXACT : 0), 1),
    });
    this.#send(wire.nest(Type.subscriber, wire.path(this.#seed), terms));
    this.#repeat(RETRY_MS, () => this.#renew());
  }

  /** @param {number} period @param {() => void} action */
  #repeat(period, action) {
    clearInterval(this.#timer);
    this.#timer = setInterval(action, period);
  }

  /** Writes to our slot, or to `:subscribers[]` while we have none. @param {wire.Bytes} payload */
  #send(payload) {
    const field = wire.element('subscribers', this.#slot);
    this.#connection.send(Op.write, this.#path, this.#seed, { field, payload });
  }

  /** @param {Tlv} [result] */
  #onGrant(result) {
    const grant = wire.pairsOf(result);
    this.#asking = false;
    clearInterval(this.#timer);
    // A plain v1 node names no slot, and takes no credit.
    if (grant.has('slot')) this.#slot = wire.toNumber(grant.get('slot'));
    if (this.#ended) {
      this.#withdraw();
      return;
    }
    this.#window = wire.toNumber(grant.get('credit'));
    const renewal = wire.toNumber(grant.get('renew_ms'));
    if (renewal > 0) this.#repeat(renewal, () => this.#renew());
    this.#grantIfDue();
    this.#options.onState?.();
  }

  #renew() {
    if (++this.#unanswered > MOST_UNANSWERED) this.#onBroken(new TracerError('flow::timeout'));
    else this.#grant();
  }

  #grant() {
    if (this.#slot === undefined) return;
    this.#granted = this.#charge;
    this.#send(wire.settings({ consumed: wire.number(this.#granted, 8) }));
  }

  #grantIfDue() {
    if (2 * (this.#charge - this.#granted) >= this.#window) this.#grant();
  }

  /** @param {Tlv[]} children */
  #onDelivery([first, ...rest]) {
    if (!first) return;
    const note = wire.pairsOf(rest[0]);
    const position = positionOf(note);
    if (position && position.values <= this.#values) return;
    const values = [first, ...rest.filter(({ type }) => type === Type.value)];
    if (position) {
      this.#lost += position.values - this.#values - 1;
      this.#moveTo(position);
    }
    // A position is that of a run's first value.
    for (const { body } of values.slice(position ? 1 : 0)) {
      this.#values += 1;
      this.#charge += body.length + CHARGE_PER_VALUE;
    }
    const below = note.get('path');
    if (below || position) this.#origin = wire.join(this.#path, below ? wire.toPath(below) : '/');
    this.#lost += wire.toNumber(note.get('lost'));
    this.#resumed ||= wire.toNumber(note.get('resumed')) !== 0;
    // Before the callbacks, so that one which throws does not stall the flow.
    this.#grantIfDue();
    for (const { body } of values) {
      const sample = { path: this.#origin, bytes: body, lost: this.#lost, resumed: this.#resumed };
      this.#lost = 0;
      this.#resumed = false;
      if (!this.#ended) this.#onSample(sample);
    }
  }

  /** All that was sent before this note has arrived by now, or never will. @param {Tlv} [tlv] */
  #onProgress(tlv) {
    const note = wire.pairsOf(tlv);
    const position = positionOf(note);
    this.#unanswered = 0;
    this.#lost += wire.toNumber(note.get('lost'));
    if (!position || position.values <= this.#values) return;
    this.#lost += position.values - this.#values;
    this.#moveTo(position);
    this.#grantIfDue();
  }

  /** @param {{ values: number, charge: number }} position */
  #moveTo({ values, charge }) {
    this.#values = values;
    this.#charge = charge;
    this.#unanswered = 0;
  }

  /** @param {wire.TracerError} error */
  #onBroken(error) {
    this.#resumed ||= !this.#asking;
    this.#withdraw();
    if (this.#ended) return;
    this.#repeat(RETRY_MS, () => this.resume());
    this.#options.onState?.(error);
  }

  #withdraw() {
    clearInterval(this.#timer);
    if (this.#slot !== undefined) this.#send(wire.settings({ cancel: wire.number(1, 1) }));
    this.#connection.forget(this.#seed);
    this.#seed = '';
    this.#slot = undefined;
    this.#asking = false;
  }
}

/** How far a leased subscription has got. @param {Map<string, wire.Bytes>} note */
function positionOf(note) {
  const at = note.get('at');
  return at && { values: wire.toNumber(at.subarray(0, 8)), charge: wire.toNumber(at.subarray(8)) };
}
