// One vertex's values as they change, by whichever means costs its publisher next to nothing.

import { TracerError } from './client/tracer.js';
import { numbersOf } from './format.js';
import { Series } from './series.js';

/** @typedef {import('./client/wire.js').Bytes} Bytes */
/** @typedef {import('./vertex.js').Vertex} Vertex */

// Past these a subscription would be work for the publisher, on values that nobody could see.
const MOST_WATCHED_HZ = 20_000;
const MOST_WATCHED_BYTES = 4096;
const MOST_BYTES_PER_S = 2e6;
const SHORTEST_PAUSE_MS = 50;
const LONGEST_IDLE_PAUSE_MS = 500;

/** So that opening a vertex keeps what its small plot showed. @type {WeakMap<Vertex, Series>} */
const histories = new WeakMap();

export const seconds = () => performance.now() / 1000;

/**
 * It either samples, by reading the stored value, or watches, with a subscription that skips
 * rather than queues and is not counted as a subscriber.
 */
export class Signal {
  /** @type {Bytes | undefined} */
  bytes;
  /** Why there is no fresh value. @type {unknown} */
  error;
  #client;
  #mayWatch;
  /** @type {{ close(): void } | undefined} */
  #watch;
  /** Changes whenever a read under way becomes out of date. */
  #epoch = 0;
  #mayAskOwner = true;
  #reading = false;
  #readAt = 0;

  /** @param {import('./client/tracer.js').Client} client @param {Vertex} vertex @param {boolean} mayWatch */
  constructor(client, vertex, mayWatch) {
    this.#client = client;
    this.#mayWatch = mayWatch;
    this.vertex = vertex;
    this.series = histories.get(vertex) ?? new Series();
    histories.set(vertex, this.series);
  }

  get isSampled() {
    return this.#watch === undefined;
  }

  /** Call it often. */
  tick() {
    const { rate, size, rounds } = this.vertex;
    // Less to start than to carry on, so that a rate near the limit does not flap.
    const margin = this.#watch ? 1 : 0.8;
    const isLight =
      size <= MOST_WATCHED_BYTES &&
      rate <= margin * Math.min(MOST_WATCHED_HZ, MOST_BYTES_PER_S / size);
    // A rate takes two reports to learn.
    if (this.#mayWatch && isLight && rounds > 1) {
      this.#watch ??= this.#subscribe();
      return;
    }
    this.#stopWatching();
    const wanted = Math.min(500 / rate, LONGEST_IDLE_PAUSE_MS);
    const pause = Math.max(wanted, SHORTEST_PAUSE_MS, (1000 * size) / MOST_BYTES_PER_S);
    if (!this.#reading && performance.now() - this.#readAt >= pause) void this.#read();
  }

  /** Until the next `tick`, if there is one. */
  rest() {
    ++this.#epoch;
    this.#stopWatching();
    this.series.interrupt(seconds());
  }

  /** Starts the plot afresh, since the format has changed. */
  reinterpret() {
    this.series.clear();
    if (this.bytes) this.#take(this.bytes);
  }

  #stopWatching() {
    this.#watch?.close();
    this.#watch = undefined;
  }

  #subscribe() {
    /** @param {import('./client/tracer.js').Sample} sample */
    const onSample = ({ bytes }) => {
      ++this.#epoch;
      this.#take(bytes);
    };
    return this.#client.subscribe(this.vertex.path, onSample, {
      exact: true,
      onState: (error) => (error ? this.#fail(error) : void this.#read()),
    });
  }

  async #read() {
    if (!this.vertex.start) return;
    const epoch = this.#epoch;
    this.#reading = true;
    this.#readAt = performance.now();
    try {
      const bytes = await this.#fetch();
      if (epoch === this.#epoch) this.#take(bytes);
    } catch (error) {
      if (!(error instanceof TracerError)) throw error;
      if (epoch === this.#epoch) this.#fail(error);
    } finally {
      this.#reading = false;
    }
  }

  // Asking the owner spares the other members, but a gateway with ACLs keeps that route for admins.
  async #fetch() {
    try {
      return await this.#client.read(this.#mayAskOwner ? this.vertex.route : this.vertex.path);
    } catch (error) {
      if (!this.#mayAskOwner || /** @type {TracerError} */ (error).code !== 'access::denied')
        throw error;
      this.#mayAskOwner = false;
      return this.#client.read(this.vertex.path);
    }
  }

  /** @param {Bytes} bytes */
  #take(bytes) {
    this.bytes = bytes;
    this.error = undefined;
    const numbers = numbersOf(bytes, this.vertex.formatOf(bytes, bytes.length));
    if (numbers) this.series.add(seconds(), numbers);
    else this.series.interrupt(seconds());
  }

  /** @param {unknown} error */
  #fail(error) {
    this.error = error;
    this.series.interrupt(seconds());
  }
}
