// A node's `:report`: its vertices, links and subscriptions, with their counters.

import * as wire from './wire.js';

/** Kinds of record, and together what to ask for. `values` adds each vertex's first bytes. */
export const Kind = Object.freeze({
  node: 0,
  vertex: 1,
  link: 2,
  subscription: 4,
  feed: 8,
  values: 16,
  all: 31,
});

export const LinkState = Object.freeze({ dialling: 1, reconnecting: 2, up: 3, listening: 4 });

/** The members of `tracer_record_t`. Those that a kind lacks are 0 or empty. */
export class ReportRecord {
  kind = 0;
  /** The protocol's name for what is wrong, such as `flow::timeout`. */
  status = '';
  /** The route from this page to the node that owns the record. */
  node = '/';
  /** As the owner knows it. */
  path = '/';
  peer = '';
  transport = '';
  address = '';
  subject = '';
  rights = '';
  fault = '';
  state = 0;
  published = 0;
  subscribers = 0;
  delivered = 0;
  received = 0;
  lost = 0;
  backlog = 0;
  backlog_bytes = 0;
  bytes_sent = 0;
  bytes_received = 0;
  redials = 0;
  refused = 0;
  value_type = 0;
  value_len = 0;
  /** @type {wire.Bytes | undefined} */
  value;
}

// A few milliseconds' work, so that a long report does not hold up the page.
const RECORDS_PER_TURN = 500;

/** @param {string} key @param {wire.Tlv} tlv */
function decode(key, { type, body }) {
  if (type === wire.Type.path) return wire.toPath(body);
  if (type === wire.Type.name) return wire.toText(body);
  if (key === 'value') return body;
  return key === 'status' ? wire.errorName(wire.toNumber(body)) : wire.toNumber(body);
}

/** @param {wire.Tlv | undefined} result @param {string} mount Where the answering node is. */
export async function readReport(result, mount) {
  /** @type {ReportRecord[]} */
  const records = [];
  let node = mount;
  for (const { body } of wire.split(result?.body)) {
    const record = new ReportRecord();
    const pairs = wire.split(body);
    for (let at = 0; at + 1 < pairs.length; at += 2) {
      const key = wire.toText(pairs[at].body);
      const value = decode(key, pairs[at + 1]);
      const known = key === 'value' || typeof Reflect.get(record, key) === typeof value;
      if (known && Object.hasOwn(record, key)) Reflect.set(record, key, value);
    }
    if (record.kind === Kind.node) node = wire.join(mount, record.peer || '/');
    record.node = node;
    if (records.push(record) % RECORDS_PER_TURN === 0) await new Promise((go) => setTimeout(go));
  }
  return records;
}
