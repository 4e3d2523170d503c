// A scrolling plot of a series, drawn by uPlot, with a legend of its newest values.

import { make, setText } from './dom.js';
import { printable, reading } from './words.js';

/** @typedef {import('./series.js').Series} Series */

const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;

/** Asked at each drawing, so that it follows the theme. @param {string} name */
const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** @param {import('uplot')} chart */
function timeSplits({ scales: { x }, width }) {
  const now = x.max ?? 0;
  const span = Math.round(now - (x.min ?? 0));
  const step = span / ((span === 10 ? 5 : 4) * (width < 300 ? 0.5 : 1));
  return Array.from({ length: Math.floor(span / step) + 1 }, (_, at) => now - at * step).reverse();
}

/** @param {import('uplot')} _ @param {number[]} splits */
function timeLabels(_, splits) {
  const now = splits.at(-1) ?? 0;
  return splits.map((time) => (time === now ? 'now' : `−${reading(+(now - time).toFixed(1))} s`));
}

/** Enough digits to tell neighbours apart. @param {import('uplot')} _ @param {number[]} splits */
function valueLabels(_, splits) {
  const labels = splits.map(reading);
  return new Set(labels).size === labels.length
    ? labels
    : splits.map((value) => String(+value.toPrecision(15)));
}

/** @param {import('uplot')} _ @param {string[] | null} labels */
const valueAxisWidth = (_, labels) =>
  Math.max(40, 14 + 7 * Math.max(0, ...(labels ?? []).map(({ length }) => length)));

export class Plot {
  legend = make('div', { className: 'legend' });
  element = make('div', { className: 'plot' });
  /** @type {import('uplot') | undefined} */
  #chart;
  /** @type {string[] | undefined} */
  #labels;
  /** @type {HTMLElement[]} */
  #readings = [];
  #size = { width: 0, height: 0 };
  #observer = new ResizeObserver(([{ contentRect }]) => {
    this.#size = { width: Math.floor(contentRect.width), height: Math.floor(contentRect.height) };
    if (this.#size.width > 0) this.#chart?.setSize(this.#size);
  });

  constructor() {
    this.#observer.observe(this.element);
  }

  /** Shows the `span` seconds up to `now`. @param {Series} series @param {number} span @param {number} now */
  draw(series, span, now) {
    if (this.#size.width === 0) return;
    if (series.labels !== this.#labels) this.#build(series.labels);
    const { times, columns } = series.window(now - span, now);
    const chart = this.#chart;
    chart?.batch(() => {
      chart.setData([times, ...columns], false);
      chart.setScale('x', { min: now - span, max: now });
    });
    this.#showReadings();
  }

  /** In the theme's colours, when no new data would do it. */
  redraw() {
    this.#chart?.redraw();
  }

  close() {
    this.#observer.disconnect();
    this.#chart?.destroy();
  }

  // Those under the pointer, or the newest.
  #showReadings() {
    const chart = this.#chart;
    this.#readings.forEach((element, at) => {
      setText(element, reading(chart?.data[at + 1]?.at(chart.cursor.idx ?? -1)));
    });
  }

  /** @param {string[]} labels */
  #build(labels) {
    this.#labels = labels;
    this.#chart?.destroy();
    this.#chart = undefined;
    this.#readings = labels.map(() => make('b'));
    this.legend.replaceChildren(
      ...labels.map((label, at) =>
        make('span', { className: `series-${at}` }, printable(label), this.#readings[at]),
      ),
    );
    if (labels.length === 0) return;
    const axis = {
      font: FONT,
      stroke: colour('muted'),
      grid: { stroke: colour('grid'), width: 1 },
      ticks: { show: false },
    };
    /** @type {import('uplot').Options} */
    const options = {
      ...this.#size,
      pxAlign: false,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
      scales: { x: { time: false } },
      axes: [
        { ...axis, size: 24, splits: timeSplits, values: timeLabels },
        { ...axis, size: valueAxisWidth, space: 28, values: valueLabels },
      ],
      series: [
        {},
        ...labels.map((_, at) => ({
          stroke: colour(`series-${at}`),
          width: 1.5,
          points: { show: false },
        })),
      ],
      hooks: { setCursor: [() => this.#showReadings()] },
    };
    this.#chart = new uPlot(options, [[], ...labels.map(() => [])], this.element);
  }
}
