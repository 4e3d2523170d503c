// The page of the selected path: its figures, its value, plots of what is below it, and writing.

import { byId, choice, hrefOf, make, setChildren } from './dom.js';
import { Gallery } from './gallery.js';
import { healthOf, nodeName } from './links_view.js';
import { seconds } from './signal.js';
import { ValueView } from './value_view.js';
import { count, countOf, measure, printable } from './words.js';
import { WriteForm } from './write_form.js';

/** @typedef {import('./system.js').System} System */
/** @typedef {import('./vertex.js').Vertex} Vertex */

/** @param {string} label @param {string} figure @param {Node | string} [remark] */
const tile = (label, figure, remark = '') =>
  make(
    'div',
    { className: 'tile' },
    make('dt', {}, label),
    make('dd', {}, figure),
    make('dd', {}, remark),
  );

/** @param {System} system */
function systemTiles(system) {
  const { up, down, hasLosses } = healthOf(system);
  const trouble = [down > 0 && `${count(down)} down`, hasLosses && 'values lost'].filter(Boolean);
  const remark = make('a', { href: '#links', className: trouble.length > 0 ? 'bad' : '' });
  remark.append(trouble.join(', ') || 'nothing lost');
  const subscriptions = system.subscriptions.filter(({ peer }) => !peer).length;
  return [
    tile('Vertices', count(system.root.descendants), `${count(system.valueCount)} with values`),
    tile('Rate', measure(system.root.totalRate, 'Hz'), 'all vertices'),
    tile('Nodes', count(system.nodes.length), countOf(subscriptions, 'subscription')),
    tile('Links up', count(up), remark),
  ];
}

/** @param {Vertex} vertex */
function vertexTiles({
  owners,
  rate,
  size,
  start,
  published,
  subscribers,
  isBranch,
  descendants,
  totalRate,
}) {
  if (isBranch && owners.size === 0) {
    return [
      tile('Vertices', count(descendants), 'below this one'),
      tile('Rate', measure(totalRate, 'Hz'), 'all of them'),
    ];
  }
  const names = [...owners.keys()].map(nodeName).join(', ');
  return [
    tile('Rate', measure(rate, 'Hz'), rate > 0 && start ? measure(rate * size, 'B/s') : ''),
    tile('Size', start ? measure(size, 'B') : '–'),
    tile('Published', count(published), names && `by ${names}`),
    tile('Subscribers', count(subscribers)),
  ];
}

/** @param {string} path */
function breadcrumbs(path) {
  if (path === '/') return [new Text('Overview')];
  const names = path.split('/').slice(1);
  return names.flatMap((name, at) => [
    make('span', {}, '/'),
    make('a', { href: hrefOf(`/${names.slice(0, at + 1).join('/')}`) }, printable(name)),
  ]);
}

export class VertexPage {
  #system;
  #gallery;
  #value;
  #form;
  /** Unset while another page is showing. @type {string | undefined} */
  #path;
  #span = 10;
  #isPaused = false;
  #turn = 0;

  /** @param {import('./client/tracer.js').Client} client @param {System} system @param {() => void} onChange */
  constructor(client, system, onChange) {
    this.#system = system;
    this.#gallery = new Gallery(client);
    this.#value = new ValueView(client, onChange);
    this.#form = new WriteForm(client, onChange);
    const markSpan = choice(byId('spans'), (span) => {
      this.#span = Number(span);
      this.#pause(false);
      markSpan(span);
    });
    byId('pause').onclick = () => this.#pause(!this.#isPaused);
    matchMedia('(prefers-color-scheme: dark)').onchange = () => {
      for (const { plot } of this.#plotted) plot.redraw();
    };
  }

  get #plotted() {
    const { signal, plot } = this.#value;
    return [...(signal ? [{ signal, plot }] : []), ...this.#gallery.cards];
  }

  /** @param {string} [path] */
  select(path) {
    this.#path = path;
    this.#pause(false);
    if (path) this.#form.select(path);
    this.update();
  }

  /** After each report. */
  update() {
    const path = this.#path;
    const vertex = path ? this.#system.find(path) : undefined;
    const hasOwnValue = vertex && (vertex.owners.size > 0 || (!vertex.isBranch && path !== '/'));
    this.#value.update(hasOwnValue ? vertex : undefined);
    this.#gallery.update(vertex);
    if (!path) return;
    this.#form.allow(this.#system.nodes[0]?.rights !== 'read');
    const hasReport = this.#system.round > 0;
    const tiles = path === '/' ? systemTiles(this.#system) : vertex && vertexTiles(vertex);
    setChildren(byId('title'), breadcrumbs(path));
    setChildren(byId('tiles'), (hasReport && tiles) || []);
    const isBare = hasReport && !hasOwnValue && this.#gallery.cards.length === 0;
    byId('missing').hidden = !isBare || vertex !== undefined;
    byId('welcome').hidden = !isBare || path !== '/' || this.#system.valueCount > 0;
    byId('no-numbers').hidden = !isBare || !vertex || !byId('welcome').hidden;
  }

  /** For each frame. */
  draw() {
    const plotted = this.#plotted;
    for (const { signal } of plotted) signal.tick();
    if (this.#isPaused) return;
    this.#value.draw();
    this.#form.suggest(this.#value.format);
    byId('plot-controls').hidden = plotted.length === 0;
    byId('spans').hidden = plotted.every(({ signal }) => signal.series.labels.length === 0);
    ++this.#turn;
    plotted.forEach(({ signal, plot }, at) => {
      // Small plots scroll by a pixel in two frames, so they take turns.
      const isDue = plot === this.#value.plot || (at + this.#turn) % 2 === 0;
      if (isDue) plot.draw(signal.series, this.#span, seconds());
    });
  }

  /** For a page that is out of sight. */
  rest() {
    for (const { signal } of this.#plotted) signal.rest();
  }

  /** @param {boolean} isPaused */
  #pause(isPaused) {
    this.#isPaused = isPaused;
    byId('pause').ariaPressed = String(isPaused);
  }
}
