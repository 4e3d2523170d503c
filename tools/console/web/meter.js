// A rate, from a running count that is read now and then.

// A steady rate is averaged over this long, to hide the count's steps.
const AVERAGED_MS = 5000;
const IDLE_MS = 10_000;
const WRAP = 2 ** 32;

export class Meter {
  rate = 0;
  /** The first reading, and those that differed from the one before. */
  #readings;
  #raw;

  /** @param {number} count @param {number} at In milliseconds. */
  constructor(count, at) {
    this.count = this.#raw = count;
    this.#readings = [{ count, at }];
  }

  /** @param {number} raw A count that wraps, or restarts with its vertex. @param {number} at */
  add(raw, at) {
    const last = this.#readings[this.#readings.length - 1];
    const elapsed = (at - last.at) / 1000;
    if (elapsed <= 0) return;
    const hasRestarted = raw < this.#raw && this.#raw < WRAP / 2;
    this.count += hasRestarted ? raw : (raw - this.#raw + WRAP) % WRAP;
    this.#raw = raw;
    const { count } = this;
    if (count === last.count) {
      this.rate = 1000 * elapsed > IDLE_MS ? 0 : Math.min(this.rate, 1 / elapsed);
      return;
    }
    const expected = this.rate * elapsed;
    const isSteady = Math.abs(count - last.count - expected) <= 1.5 + 0.1 * expected;
    const kept = this.#readings.filter(
      (reading) => reading === last || (isSteady && at - reading.at < AVERAGED_MS),
    );
    this.rate = (1000 * (count - kept[0].count)) / (at - kept[0].at);
    this.#readings = [...kept, { count, at }];
  }
}
