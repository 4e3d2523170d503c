// Asks for one round of reports, so that no slow node holds up the others.

import { Kind } from './client/tracer.js';
import { explain } from './words.js';

/** @typedef {import('./client/tracer.js').ReportRecord} ReportRecord */
/** @typedef {import('./vertex.js').Vertex} Vertex */
/** @typedef {{ mount: string, records: ReportRecord[], at: number }} Report */
/** @typedef {{ report?: Report, error?: unknown, asking?: Promise<void> }} Correspondent */

// A slower link's answer is taken in with a later round.
const PATIENCE_MS = 300;
const PLAIN = 'a plain v1 node cannot be listed';

export class Reporter {
  #client;
  #scope;
  /** The other nodes that the last round asked, by route. @type {Map<string, Correspondent>} */
  #others = new Map();

  /** @param {import('./client/tracer.js').Client} client @param {string} scope */
  constructor(client, scope) {
    this.#client = client;
    this.#scope = scope;
  }

  /** This node's report, and the newest of each mount's. @param {Vertex[]} mounts */
  async gather(mounts) {
    const earlier = this.#others;
    this.#others = new Map();
    const linked = mounts.map(({ path }) => this.#askAgain(path, '/', earlier));
    const own = await this.#ask('/', this.#scope);
    const reports = [own];

    // A gateway leaves out a member that is slow to answer, which a large one always is.
    for (const member of own.records.filter(({ kind, status }) => kind === Kind.node && status)) {
      const { report } = this.#askAgain(member.node, this.#scope, earlier);
      if (!report) continue;
      member.status = '';
      reports.push({ mount: '/', at: report.at, records: report.records.slice(1) });
    }

    const answers = Promise.all(linked.map(({ asking }) => asking));
    await Promise.race([answers, new Promise((go) => setTimeout(go, PATIENCE_MS))]);
    linked.forEach(({ report, error }, at) => {
      if (report) reports.push(report);
      const causes = { 'schema::not_found': PLAIN, 'path::not_found': PLAIN };
      mounts[at].fault = error ? explain(error, causes) : '';
    });
    return reports;
  }

  /** @param {string} mount @param {string} path @returns {Promise<Report>} */
  async #ask(mount, path) {
    const at = performance.now();
    return { mount, at, records: await this.#client.report({ mount, path }) };
  }

  /**
   * Unless it has yet to answer the last request.
   * @param {string} route @param {string} path @param {Map<string, Correspondent>} earlier
   */
  #askAgain(route, path, earlier) {
    const other = earlier.get(route) ?? {};
    this.#others.set(route, other);
    /** @param {Report} [report] @param {unknown} [error] */
    const keep = (report, error) => void Object.assign(other, { report, error, asking: undefined });
    other.asking ??= this.#ask(route, path).then(keep, (error) => keep(undefined, error));
    return other;
  }
}
