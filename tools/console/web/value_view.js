// One vertex's own value: its plot, and its bytes in the chosen format.

import { choiceFor, choose } from './choices.js';
import { byId, choice, inputById, setText } from './dom.js';
import { render } from './format.js';
import { Plot } from './plot.js';
import { Signal } from './signal.js';
import { explain, measure } from './words.js';

/** @typedef {import('./format.js').Format} Format */
/** @typedef {import('./vertex.js').Vertex} Vertex */

// Any faster and the digits cannot be read.
const TEXT_PERIOD_MS = 150;

/** A first try at the fields of a value of this size. @param {number} size */
function likelyTypes(size) {
  if (size % 4 === 0 && size > 0 && size <= 32)
    return Array(size / 4)
      .fill('f32')
      .join(',');
  return { 1: 'u8', 2: 'i16' }[size] ?? '';
}

export class ValueView {
  plot = new Plot();
  /** @type {Signal | undefined} */
  signal;
  #client;
  #onChoice;
  #types = inputById('types');
  #markFormat = choice(byId('formats'), (kind) => this.#chooseFormat(kind));
  /** @type {unknown[]} */
  #shown = [];
  #shownAt = 0;

  /** @param {import('./client/tracer.js').Client} client @param {() => void} onChoice */
  constructor(client, onChoice) {
    this.#client = client;
    this.#onChoice = onChoice;
    byId('signal-plot').append(this.plot.legend, this.plot.element);
    this.#types.oninput = () => this.#chooseFormat('fields');
    byId('pin').onclick = () => {
      const path = this.signal?.vertex.path ?? '';
      choose(path, { pinned: !choiceFor(path)?.pinned });
      onChoice();
    };
  }

  /** @returns {Format} */
  get format() {
    const { vertex, bytes } = this.signal ?? {};
    return vertex?.formatOf(bytes, bytes?.length) ?? { kind: 'text' };
  }

  /** @param {Vertex} [vertex] */
  update(vertex) {
    if (vertex !== this.signal?.vertex) {
      this.signal?.rest();
      this.signal = vertex && new Signal(this.#client, vertex, true);
      this.#types.value = this.format.types ?? '';
      this.#shownAt = 0;
      this.draw();
    }
    byId('value').hidden = !vertex;
    byId('pin').ariaPressed = String(choiceFor(vertex?.path ?? '')?.pinned === true);
  }

  draw() {
    const { signal, format } = this;
    byId('signal').hidden = !signal?.series.labels.length;
    if (!signal || performance.now() - this.#shownAt < TEXT_PERIOD_MS) return;
    setText(byId('signal-mode'), signal.isSampled ? 'sampled' : 'live');
    const showing = [signal, signal.bytes, signal.error, format.kind, format.types];
    if (showing.every((part, at) => part === this.#shown[at])) return;
    this.#shown = showing;
    this.#shownAt = performance.now();
    this.#markFormat(format.kind);
    this.#types.hidden = format.kind !== 'fields';
    const { text, note } = describe(signal, format);
    byId('bytes').className = format.kind;
    setText(byId('bytes'), text);
    setText(byId('value-note'), note);
  }

  /** @param {string} kind */
  #chooseFormat(kind) {
    if (!this.signal) return;
    const { vertex } = this.signal;
    if (kind === 'fields' && this.#types.hidden) this.#types.value ||= likelyTypes(vertex.size);
    choose(vertex.path, { format: /** @type {Format} */ ({ kind, types: this.#types.value }) });
    this.signal.reinterpret();
    this.#shownAt = 0;
    this.draw();
    this.#onChoice();
  }
}

/** @param {Signal} signal @param {Format} format */
function describe({ bytes, error, vertex }, format) {
  const stale = error ? `No fresh value: ${explain(error)}.` : '';
  if (!bytes) return { text: '', note: stale || (vertex.start ? '' : 'Waiting for a value.') };
  try {
    const { text, shown } = render(bytes, format);
    const part = `The first ${measure(shown, 'B')} of ${measure(bytes.length, 'B')}.`;
    const extent = shown < bytes.length ? part : '';
    return { text, note: stale || (bytes.length === 0 ? 'The value is empty.' : extent) };
  } catch (fault) {
    return { text: render(bytes, { kind: 'hex' }).text, note: `Shown as hex: ${explain(fault)}.` };
  }
}
