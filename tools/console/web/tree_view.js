// The tree and its filter. Only the rows in sight are in the document.

import { LinkState } from './client/tracer.js';
import { byId, inputById, make, setText } from './dom.js';
import { preview } from './format.js';
import { count, countOf, measure, printable } from './words.js';

/** @typedef {import('./vertex.js').Vertex} Vertex */

// As in console.css.
const ROW_HEIGHT = 28;
// A branch with more than this starts closed.
const MOST_SHOWN_UNASKED = 30;

/** What stands in place of a value. @param {Vertex} vertex */
function remarkOn({ link, fault, open, descendants, subscribers, published }) {
  if (link && link.state !== LinkState.up) return 'link down';
  if (link) return (open && fault) || printable(link.address);
  if (descendants > 0) return open ? '' : countOf(descendants, 'vertex', 'vertices');
  if (published > 0) return 'not stored';
  return subscribers > 0 ? 'no value yet' : '';
}

class Row {
  #toggle = make('span', { className: 'toggle' });
  #name = make('span', { className: 'name' });
  #value = make('span');
  #rate = make('span', { className: 'rate' });
  element = make(
    'div',
    { className: 'row', role: 'treeitem' },
    this.#toggle,
    this.#name,
    this.#value,
    this.#rate,
  );

  /** @param {Vertex} vertex @param {number} index @param {boolean} isOpen @param {boolean} isSelected */
  show(vertex, index, isOpen, isSelected) {
    const { element } = this;
    element.id = `row-${index}`;
    element.dataset.index = String(index);
    element.title = printable(vertex.path);
    element.style.top = `${index * ROW_HEIGHT}px`;
    element.style.setProperty('--depth', String(vertex.depth - 1));
    element.ariaLevel = String(vertex.depth);
    element.ariaSelected = String(isSelected);
    element.ariaExpanded = vertex.isBranch ? String(isOpen) : null;
    setText(this.#name, printable(vertex.name));
    const { start, size } = vertex;
    this.#value.className = start?.length ? 'value' : 'remark';
    if (!start) setText(this.#value, isOpen && !vertex.link ? '' : remarkOn(vertex));
    else setText(this.#value, size === 0 ? 'empty' : preview(start, size, vertex.formatOf()));
    const rate = isOpen ? vertex.rate : vertex.totalRate;
    setText(this.#rate, rate > 0 ? measure(rate, 'Hz') : '');
  }
}

export class TreeView {
  #tree = byId('tree');
  #canvas = byId('rows');
  #filter = inputById('filter');
  #root;
  #onSelect;
  #onOpenLink;
  #selected = '/';
  #isFiltered = false;
  /** @type {Vertex[]} */
  #listed = [];
  /** @type {Row[]} */
  #rows = [];

  /** @param {Vertex} root @param {(path: string) => void} onSelect @param {() => void} onOpenLink */
  constructor(root, onSelect, onOpenLink) {
    this.#root = root;
    this.#onSelect = onSelect;
    this.#onOpenLink = onOpenLink;
    this.#tree.onscroll = () => this.#draw();
    this.#tree.onclick = (event) => this.#onClick(event);
    this.#tree.onkeydown = (event) => this.#onKey(event);
    this.#filter.oninput = () => {
      this.#tree.scrollTop = 0;
      this.update();
    };
    this.#filter.onkeydown = ({ key }) => {
      const first = this.#listed.find((vertex) => !vertex.isBranch) ?? this.#listed[0];
      if (key !== 'Enter' || !first) return;
      this.#tree.focus();
      onSelect(first.path);
    };
    new ResizeObserver(() => this.#draw()).observe(this.#tree);
  }

  /** Marks the row of `path`, and brings it into sight. @param {string} path @param {Vertex} [vertex] */
  select(path, vertex) {
    this.#selected = path;
    for (let above = vertex?.parent; above; above = above.parent) above.open = true;
    this.update();
    const top = ROW_HEIGHT * (vertex ? this.#listed.indexOf(vertex) : -1);
    const { scrollTop, clientHeight } = this.#tree;
    if (top >= 0) {
      this.#tree.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    }
  }

  update() {
    const words = this.#filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    this.#isFiltered = words.length > 0;
    this.#listed = [];
    const matches = this.#isFiltered
      ? this.#listMatches(this.#root, words)
      : this.#list(this.#root);
    const total = this.#root.descendants;
    const all = countOf(total, 'vertex', 'vertices');
    const counted = this.#isFiltered ? `${count(matches)} of ${all}` : all;
    setText(byId('tree-count'), this.#root.rounds > 0 ? counted : 'Loading…');
    byId('tree-empty').hidden = matches > 0 || !this.#isFiltered;
    this.#canvas.style.height = `${this.#listed.length * ROW_HEIGHT}px`;
    this.#draw();
  }

  /** @param {Vertex} parent */
  #list(parent) {
    for (const vertex of parent.children) {
      this.#listed.push(vertex);
      if (vertex.isBranch) vertex.open ??= !vertex.link && vertex.descendants <= MOST_SHOWN_UNASKED;
      if (vertex.open) this.#list(vertex);
    }
    return this.#listed.length;
  }

  /** Lists those whose paths hold every word, under their ancestors. @param {Vertex} parent @param {string[]} words @returns {number} */
  #listMatches(parent, words) {
    let matches = 0;
    for (const vertex of parent.children) {
      this.#listed.push(vertex);
      const path = vertex.path.toLowerCase();
      const found =
        Number(words.every((word) => path.includes(word))) + this.#listMatches(vertex, words);
      if (found === 0) this.#listed.pop();
      matches += found;
    }
    return matches;
  }

  /** @param {Vertex} vertex */
  #isOpen(vertex) {
    return vertex.isBranch && (vertex.open === true || (this.#isFiltered && !vertex.link));
  }

  #draw() {
    const spare = 4;
    const first = Math.max(Math.floor(this.#tree.scrollTop / ROW_HEIGHT) - spare, 0);
    const inSight = this.#listed.slice(
      first,
      first + 2 * spare + this.#tree.clientHeight / ROW_HEIGHT,
    );
    for (const row of this.#rows.splice(inSight.length)) row.element.remove();
    this.#tree.removeAttribute('aria-activedescendant');
    inSight.forEach((vertex, at) => {
      if (!this.#rows[at]) {
        this.#rows[at] = new Row();
        this.#canvas.append(this.#rows[at].element);
      }
      const isSelected = vertex.path === this.#selected;
      this.#rows[at].show(vertex, first + at, this.#isOpen(vertex), isSelected);
      if (isSelected) this.#tree.setAttribute('aria-activedescendant', this.#rows[at].element.id);
    });
  }

  /** @param {Vertex} vertex @param {boolean} open */
  #setOpen(vertex, open) {
    if (!vertex.isBranch || vertex.open === open) return;
    vertex.open = open;
    this.update();
    if (open && vertex.link) this.#onOpenLink();
  }

  /** @param {MouseEvent} event */
  #onClick({ target }) {
    if (!(target instanceof HTMLElement)) return;
    const row = /** @type {HTMLElement | null} */ (target.closest('.row'));
    const vertex = this.#listed[Number(row?.dataset.index)];
    if (!vertex) return;
    const toggles = vertex.isBranch && target.className === 'toggle';
    this.#setOpen(vertex, !toggles || !vertex.open);
    if (!toggles) this.#onSelect(vertex.path);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const at = this.#listed.findIndex(({ path }) => path === this.#selected);
    /** @type {Vertex | undefined} */
    const vertex = this.#listed[at];
    /** @param {Vertex} [to] */
    const go = (to) => to && this.#onSelect(to.path);
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      ArrowDown: () => go(this.#listed[at + 1]),
      ArrowUp: () => go(this.#listed[at - 1]),
      Home: () => go(this.#listed[0]),
      End: () => go(this.#listed.at(-1)),
      ArrowRight: () => vertex && this.#setOpen(vertex, true),
      ArrowLeft: () =>
        vertex?.open && !this.#isFiltered ? this.#setOpen(vertex, false) : go(vertex?.parent),
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  }
}
