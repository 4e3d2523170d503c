// A minute of a signal. Each few milliseconds keep only their extremes, so memory is bounded
// whatever the rate, and a spike of one value still shows.

const BUCKET_S = 0.01;
const KEPT_S = 60;
// After a longer pause a value is drawn as held, which is what the vertex did.
const HELD_S = 0.6;

export class Series {
  /** @type {string[]} */
  labels = [];
  /** The newest values; none during a gap. @type {(number | null)[]} */
  last = [];
  /** @type {number[]} */
  #times = [];
  /** @type {(number | null)[][]} */
  #columns = [];
  #bucketEnd = 0;

  /** @param {number} time In seconds. @param {import('./format.js').Numbers} numbers */
  add(time, { labels, values }) {
    if (labels.length !== this.labels.length || labels.some((is, at) => is !== this.labels[at])) {
      this.clear();
      this.labels = labels;
      this.#columns = labels.map(() => []);
    }
    const finite = values.map((value) => (Number.isFinite(value) ? value : null));
    if (time < this.#bucketEnd) {
      finite.forEach((value, at) => void widen(this.#columns[at], value));
    } else {
      if (time - this.#bucketEnd > HELD_S && this.last.length > 0) this.#push(time, this.last);
      this.#push(time, finite);
      this.#push(time, finite);
      this.#bucketEnd = time + BUCKET_S;
    }
    this.last = finite;
  }

  /** Leaves a gap from `time` until the next value. @param {number} time */
  interrupt(time) {
    if (this.last.length === 0) return;
    this.#push(time, this.last);
    this.last = [];
    this.#push(time, []);
    this.#bucketEnd = 0;
  }

  clear() {
    this.labels = [];
    this.last = [];
    this.#times = [];
    this.#columns = [];
    this.#bucketEnd = 0;
  }

  /** Times, then each column, for a plot that ends `now`. @param {number} from @param {number} now */
  window(from, now) {
    const first = this.#lastBefore(from);
    const columns = this.#columns.map((column, at) => [
      ...column.slice(first),
      this.last[at] ?? null,
    ]);
    return { times: [...this.#times.slice(first), now], columns };
  }

  /** @param {number} time */
  #lastBefore(time) {
    return Math.max(
      this.#times.findLastIndex((other) => other < time),
      0,
    );
  }

  /** @param {number} time @param {(number | null)[]} values */
  #push(time, values) {
    this.#times.push(time);
    this.#columns.forEach((column, at) => void column.push(values[at] ?? null));
    if (this.#times[1] > time - 1.1 * KEPT_S) return;
    const stale = this.#lastBefore(time - KEPT_S);
    for (const column of [this.#times, ...this.#columns]) column.splice(0, stale);
  }
}

/**
 * A bucket is a column's last two points: its extremes, in the order that they came.
 * @param {(number | null)[]} column @param {number | null} value
 */
function widen(column, value) {
  if (value === null) return;
  const at = column.length - 2;
  const low = Math.min(column[at] ?? value, column[at + 1] ?? value);
  const high = Math.max(column[at] ?? value, column[at + 1] ?? value);
  if (value > low && value < high) return;
  column[at] = value >= high ? low : high;
  column[at + 1] = value;
}
