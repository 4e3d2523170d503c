// Small plots of what is at or below a branch: those that are pinned, and the busiest of the rest.

import { choiceFor } from './choices.js';
import { byId, hrefOf, make, setText } from './dom.js';
import { Plot } from './plot.js';
import { Signal } from './signal.js';
import { measure, printable } from './words.js';

/** @typedef {import('./vertex.js').Vertex} Vertex */

const CARDS = 6;
// Guessing whether each of thousands of values is a number would take longer than a frame.
const MOST_TRIED = 200;

class Card {
  plot = new Plot();
  #rate = make('span', { className: 'rate' });

  /** @param {import('./client/tracer.js').Client} client @param {Vertex} vertex */
  constructor(client, vertex) {
    this.signal = new Signal(client, vertex, false);
    const title = make('a', { href: hrefOf(vertex.path) }, printable(vertex.path));
    const head = make('header', {}, title, this.#rate);
    this.element = make(
      'article',
      { className: 'card' },
      head,
      this.plot.legend,
      this.plot.element,
    );
  }

  update() {
    const { rate, path } = this.signal.vertex;
    const pin = choiceFor(path)?.pinned ? 'pinned · ' : '';
    setText(this.#rate, pin + (rate > 0 ? measure(rate, 'Hz') : 'idle'));
  }

  close() {
    this.signal.rest();
    this.plot.close();
    this.element.remove();
  }
}

/** @param {Vertex} vertex @param {Vertex[]} found */
function valuesBelow(vertex, found = []) {
  for (const child of vertex.children) {
    if (child.start) found.push(child);
    valuesBelow(child, found);
  }
  return found;
}

export class Gallery {
  #client;
  #element = byId('gallery');
  /** @type {Map<Vertex, Card>} */
  #cards = new Map();

  /** @param {import('./client/tracer.js').Client} client */
  constructor(client) {
    this.#client = client;
  }

  get cards() {
    return [...this.#cards.values()];
  }

  /** @param {Vertex} [branch] */
  update(branch) {
    const chosen = branch ? this.#choose(valuesBelow(branch)) : [];
    for (const [vertex, card] of this.#cards) {
      if (chosen.includes(vertex)) continue;
      card.close();
      this.#cards.delete(vertex);
    }
    chosen.forEach((vertex, at) => {
      const card = this.#cards.get(vertex) ?? new Card(this.#client, vertex);
      this.#cards.set(vertex, card);
      const inPlace = this.#element.children[at] ?? null;
      if (inPlace !== card.element) this.#element.insertBefore(card.element, inPlace);
      card.update();
    });
  }

  /** A moving plot keeps its place, so that the page holds still. @param {Vertex[]} all In tree order. */
  #choose(all) {
    const chosen = new Set(all.filter(({ path }) => choiceFor(path)?.pinned));
    const shown = [...this.#cards.keys()].filter((vertex) => all.includes(vertex));
    const busy = all.filter(({ rate }) => rate > 0).sort((a, b) => b.rate - a.rate);
    const ranked = [
      ...shown.filter(({ rate }) => rate > 0),
      ...busy.slice(0, MOST_TRIED),
      ...shown,
      ...all.slice(0, MOST_TRIED),
    ];
    for (const vertex of ranked) {
      if (chosen.size >= CARDS) break;
      if (vertex.isPlottable) chosen.add(vertex);
    }
    return all.filter((vertex) => chosen.has(vertex));
  }
}
