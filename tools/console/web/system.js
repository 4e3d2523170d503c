// What is running, learned by asking for reports. Nothing is subscribed to, so it costs publishers
// nothing.

import { Kind, LinkState } from './client/tracer.js';
import { join } from './client/wire.js';
import { Reporter } from './reporter.js';
import { Vertex } from './vertex.js';

/** @typedef {import('./client/tracer.js').ReportRecord} ReportRecord */
/** @typedef {import('./reporter.js').Report} Report */

export const DOMAIN = '/net/local';
const SUBSCRIBING = Kind.subscription | Kind.feed;

/** @param {string} path */
const parentOf = (path) => path.slice(0, path.lastIndexOf('/')) || '/';

/** The route from this page to a link, or to what a record's owner calls its path. @param {ReportRecord} record */
export const routeOf = (record) => join(record.node, record.path);

export class System {
  root = new Vertex('/');
  /** @type {ReportRecord[]} */
  nodes = [];
  /** @type {ReportRecord[]} */
  links = [];
  /** Subscriptions and feeds. @type {ReportRecord[]} */
  subscriptions = [];
  valueCount = 0;
  recordCount = 0;
  round = 0;
  #reporter;
  #vertices = new Map([['/', this.root]]);
  /** @type {Map<string, ReportRecord>} */
  #linksByRoute = new Map();

  /** @param {import('./client/tracer.js').Client} client @param {string} scope */
  constructor(client, scope) {
    this.#reporter = new Reporter(client, scope);
  }

  /** @param {string} path */
  find(path) {
    return this.#vertices.get(path);
  }

  /** Neither a listener, nor its client, nor the domain's. @param {ReportRecord} link */
  #isDialled(link) {
    const above = this.#linksByRoute.get(parentOf(routeOf(link)));
    const isServed = [link, above].some((served) => served?.state === LinkState.listening);
    return !isServed && !`${link.path}/`.startsWith(`${DOMAIN}/`);
  }

  /** Asks this node, and the links that are open in the tree. Rejects if this node fails. */
  async refresh() {
    const mounts = this.links.flatMap((link) => {
      const vertex = this.find(routeOf(link));
      return vertex?.link && vertex.open ? [vertex] : [];
    });
    this.#take(await this.#reporter.gather(mounts));
  }

  /** The vertex at `path`, kept for this round with its ancestors. @param {string} path @returns {Vertex} */
  #keep(path) {
    let vertex = this.#vertices.get(path);
    if (vertex?.round === this.round) return vertex;
    const parent = path === '/' ? undefined : this.#keep(parentOf(path));
    if (!vertex) {
      vertex = new Vertex(path, parent);
      this.#vertices.set(path, vertex);
    }
    vertex.round = this.round;
    vertex.subscribers = 0;
    vertex.link = undefined;
    return vertex;
  }

  /** @param {Report[]} reports */
  #take(reports) {
    ++this.round;
    this.#keep('/');
    const records = reports.flatMap((report) => report.records);
    this.recordCount = records.length;
    this.nodes = records.filter(({ kind }) => kind === Kind.node);
    this.links = records.filter(({ kind }) => kind === Kind.link);
    this.subscriptions = records.filter(({ kind }) => kind & SUBSCRIBING);
    this.#linksByRoute = new Map(this.links.map((link) => [routeOf(link), link]));

    for (const report of reports) this.#takeVertices(report);
    for (const link of this.links) {
      if (this.#isDialled(link)) this.#keep(routeOf(link)).link = link;
    }
    this.#keepSilentNodes();
    this.valueCount = 0;
    this.#settle(this.root);
  }

  /** @param {Report} report */
  #takeVertices({ mount, records, at }) {
    /** @type {Map<Vertex, number>} */
    const awaited = new Map();
    for (const record of records) {
      if (record.kind === Kind.vertex) {
        this.#keep(join(mount, record.path)).count(record, routeOf(record), at);
      } else if (record.kind & SUBSCRIBING && !this.#isUnderLink(routeOf(record), record.node)) {
        // A path that is only listened to is in the tree too, so that it can be written.
        const vertex = this.#keep(join(mount, record.path));
        awaited.set(vertex, (awaited.get(vertex) ?? 0) + Number(record.kind !== Kind.feed));
      }
    }
    for (const [vertex, count] of awaited) {
      vertex.subscribers = Math.max(vertex.subscribers, count, 1);
    }
  }

  /** @param {string} route @param {string} node Whose links count. */
  #isUnderLink(route, node) {
    for (let above = route; above.length > node.length; above = parentOf(above)) {
      if (this.#linksByRoute.has(above)) return true;
    }
    return false;
  }

  // A member that is stopped keeps its place in the tree.
  #keepSilentNodes() {
    const silent = this.nodes.filter(({ status }) => status).map(({ node }) => node);
    if (silent.length === 0) return;
    for (const vertex of this.#vertices.values()) {
      for (const node of silent) {
        const owner = vertex.owners.get(node);
        if (!owner) continue;
        owner.round = this.#keep(vertex.path).round;
        owner.meter.rate = 0;
      }
    }
  }

  /** @param {Vertex} vertex */
  #settle(vertex) {
    vertex.settle();
    vertex.totalRate = vertex.rate;
    vertex.descendants = 0;
    if (vertex.round === this.round && vertex.owners.size > 0) ++this.valueCount;
    for (const child of vertex.children) {
      this.#settle(child);
      if (child.round === this.round) {
        vertex.totalRate += child.totalRate;
        vertex.descendants += 1 + child.descendants;
      } else {
        child.remove();
        this.#vertices.delete(child.path);
      }
    }
  }
}
