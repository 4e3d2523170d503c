// A vertex as the page knows it: every owner's reports of one path, merged.

import { choiceFor } from './choices.js';
import { guessKind, mayHoldNumbers } from './format.js';
import { Meter } from './meter.js';

/** @typedef {import('./client/wire.js').Bytes} Bytes */
/** @typedef {import('./client/tracer.js').ReportRecord} ReportRecord */

/**
 * @typedef {object} Owner
 * @property {string} route Where this node's copy is read.
 * @property {number} round The last report that had it.
 * @property {Meter} meter Of its publishes.
 */

const byName = new Intl.Collator('en', { numeric: true }).compare;

export class Vertex {
  /** @type {Map<string, Vertex> | undefined} */
  #children;
  /** @type {Vertex[] | undefined} */
  #sorted;
  #binarySize = -1;
  /** @type {Map<string, Owner>} */
  owners = new Map();
  /** The owner whose value is newest. */
  route = '';
  /** The first bytes of that value. @type {Bytes | undefined} */
  start;
  size = 0;
  published = 0;
  subscribers = 0;
  rate = 0;
  /** Its own and its descendants'. */
  totalRate = 0;
  depth = 0;
  descendants = 0;
  /** The last round of reports that had it, and how many have. */
  round = 0;
  rounds = 0;
  /** Unset until the user, or the tree, decides. @type {boolean | undefined} */
  open;
  /** The link that is mounted here. @type {ReportRecord | undefined} */
  link;
  /** Why what is under that link cannot be listed. */
  fault = '';

  /** @param {string} path @param {Vertex} [parent] */
  constructor(path, parent) {
    this.path = path;
    this.name = path.slice(path.lastIndexOf('/') + 1);
    /** @type {Vertex | undefined} */
    this.parent = parent;
    if (!parent) return;
    this.depth = parent.depth + 1;
    parent.#children ??= new Map();
    parent.#children.set(this.name, this);
    parent.#sorted = undefined;
  }

  get children() {
    this.#sorted ??= [...(this.#children?.values() ?? [])].sort((a, b) => byName(a.name, b.name));
    return this.#sorted;
  }

  get isBranch() {
    return this.descendants > 0 || this.link !== undefined;
  }

  remove() {
    if (!this.parent) return;
    this.parent.#children?.delete(this.name);
    this.parent.#sorted = undefined;
  }

  /** @param {ReportRecord} record @param {string} route @param {number} now */
  count({ node, published, subscribers, value_type, value_len, value }, route, now) {
    this.subscribers = Math.max(this.subscribers, subscribers);
    if (published === 0 && value_type === 0) return;
    const known = this.owners.get(node);
    const meter = known?.meter ?? new Meter(published, now);
    const before = meter.count;
    meter.add(published, now);
    const isNews = known ? meter.count !== before : this.rounds > 0;
    this.owners.set(node, { route, meter, round: this.round });
    if (!isNews && this.route && this.route !== route) return;
    this.route = route;
    this.size = value_len;
    // A copy, or the whole report would be kept.
    this.start = value_type === 0 ? undefined : (value?.slice() ?? new Uint8Array());
  }

  /** Ends a round: forgets owners that have gone, and adds up the rest. */
  settle() {
    ++this.rounds;
    this.rate = this.published = 0;
    for (const [node, owner] of this.owners) {
      if (owner.round === this.round) {
        this.rate += owner.meter.rate;
        this.published += owner.meter.count;
      } else {
        this.owners.delete(node);
        if (owner.route === this.route)
          Object.assign(this, { route: '', start: undefined, size: 0 });
      }
    }
  }

  /**
   * The user's choice, or a guess. Packed numbers can look like text by chance, so a size that was
   * once binary stays so.
   * @returns {import('./format.js').Format}
   */
  formatOf(bytes = this.start, size = this.size) {
    const chosen = choiceFor(this.path)?.format;
    if (chosen) return chosen;
    if (size === this.#binarySize) return { kind: 'hex' };
    const kind = bytes ? guessKind(bytes) : 'text';
    if (kind === 'hex') this.#binarySize = size;
    return { kind };
  }

  get isPlottable() {
    return this.start !== undefined && mayHoldNumbers(this.start, this.size, this.formatOf());
  }
}
