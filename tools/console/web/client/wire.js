// The protocol's bytes: TLVs, paths and errors.

export const Type = Object.freeze({
  value: 0x01,
  name: 0x02,
  subscriber: 0x04,
  path: 0x06,
  point: 0x07,
  error: 0x08,
  status: 0x09,
  settings: 0x0b,
  fwd: 0x0f,
  field: 0x10,
});

export const Op = Object.freeze({ read: 0, write: 1, reply: 3 });

const STRUCTURED = 0x40;
const HAS_TIME = 0x20;
const HAS_CRC = 0x10;
const LONG = 0x08;
const SHORT_CRC = 0x04;
const SHORT_TIME = 0x02;

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {{ type: number, body: Bytes }} Tlv */

const ERROR_NAMES = new Map([
  [0x20, 'path::not_found'],
  [0x21, 'path::invalid'],
  [0x22, 'path::in_use'],
  [0x30, 'schema::type_mismatch'],
  [0x31, 'schema::not_found'],
  [0x40, 'flow::backpressure'],
  [0x41, 'flow::timeout'],
  [0x50, 'access::denied'],
  [0x60, 'transport::down'],
]);

/** @param {number} code */
export const errorName = (code) => ERROR_NAMES.get(code) ?? `error 0x${code.toString(16)}`;

export class TracerError extends Error {
  /**
   * @param {string} code The protocol's name for it, such as `path::not_found`.
   * @param {string} [message]
   */
  constructor(code, message = code) {
    super(message);
    this.code = code;
  }
}

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** @param {Bytes[]} parts */
function concat(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** @param {number} value @param {number} width */
function littleEndian(value, width) {
  return Uint8Array.from({ length: width }, (_, at) => Math.floor(value / 256 ** at) % 256);
}

/** An unsigned integer of any width, exact up to 2^53. @param {Bytes} [bytes] */
export const toNumber = (bytes) => bytes?.reduceRight((high, byte) => high * 256 + byte, 0) ?? 0;

/** @param {Bytes} [bytes] */
export const toText = (bytes) => decoder.decode(bytes);

/** @param {number} type @param {Bytes} body */
export function opaque(type, body, options = 0) {
  const long = body.length > 0xffff;
  const head = Uint8Array.of(type, long ? options | LONG : options);
  return concat([head, littleEndian(body.length, long ? 4 : 2), body]);
}

/** @param {number} type @param {Bytes[]} children */
export const nest = (type, ...children) => opaque(type, concat(children), STRUCTURED);

/** @param {string} text */
export const name = (text) => opaque(Type.name, encoder.encode(text));

/** @param {number} value @param {number} width */
export const number = (value, width) => opaque(Type.value, littleEndian(value, width));

/** @param {Record<string, Bytes>} pairs */
export const settings = (pairs) =>
  nest(Type.settings, ...Object.entries(pairs).flatMap(([key, value]) => [name(key), value]));

/** `:key[]`, or `:key[index]`. @param {string} key @param {number} [index] */
export const element = (key, index) =>
  nest(Type.field, name(key), ...(index === undefined ? [] : [number(index, 4)]), number(1, 1));

/** A PATH. Throws `path::invalid`, naming the cause. @param {string} text */
export function path(text) {
  /** @param {string} cause */
  const invalid = (cause) => new TracerError('path::invalid', `a path ${cause}`);
  if (!text.startsWith('/')) throw invalid('starts with /');
  if (/[:.[\]*?]/.test(text)) throw invalid('has none of : . [ ] * ?');
  const names = text.split('/').slice(1);
  while (names.at(-1) === '') names.pop();
  const segments = names.map((segment) => encoder.encode(segment));
  if (segments.some(({ length }) => length < 1 || length > 64)) {
    throw invalid('has 1 to 64 bytes between slashes');
  }
  const key = concat(segments.flatMap((segment) => [Uint8Array.of(segment.length), segment]));
  if (segments.length > 255 || key.length > 1024) {
    throw invalid('has at most 255 segments and 1024 bytes');
  }
  return opaque(Type.path, key);
}

/** The text of a PATH's body. @param {Bytes} key */
export function toPath(key) {
  let text = '';
  for (let at = 0; at < key.length; at += 1 + key[at]) {
    text += `/${toText(key.subarray(at + 1, at + 1 + key[at]))}`;
  }
  return text || '/';
}

/** @param {string} parent @param {string} below A path, taken as relative to `parent`. */
export const join = (parent, below) => (below === '/' ? parent : parent.replace(/\/$/, '') + below);

/**
 * The TLVs that fill `bytes`. Trailers are skipped unchecked: Tracer verifies and drops a frame's
 * CRC before it reaches a page.
 * @param {Bytes} [bytes]
 * @returns {Tlv[]}
 */
export function split(bytes = new Uint8Array()) {
  const found = [];
  for (let at = 0; at < bytes.length; ) {
    const type = bytes[at];
    const options = bytes[at + 1];
    const start = at + (options & LONG ? 6 : 4);
    const end = start + toNumber(bytes.subarray(at + 2, start));
    at = end;
    if (options & HAS_TIME) at += options & SHORT_TIME ? 4 : 8;
    if (options & HAS_CRC) at += options & SHORT_CRC ? 2 : 4;
    if (at > bytes.length) throw new TracerError('frame::truncated');
    found.push({ type, body: bytes.subarray(start, end) });
  }
  return found;
}

/** The bodies of a SETTINGS' values, by key. @param {Tlv} [tlv] */
export function pairsOf(tlv) {
  /** @type {Map<string, Bytes>} */
  const pairs = new Map();
  const children = tlv?.type === Type.settings ? split(tlv.body) : [];
  for (let at = 0; at + 1 < children.length && children[at].type === Type.name; at += 2) {
    pairs.set(toText(children[at].body), children[at + 1].body);
  }
  return pairs;
}

/** What an error reply says. @param {Tlv} [status] */
export function errorOf(status) {
  const error =
    status?.type === Type.status
      ? split(status.body).find(({ type }) => type === Type.error)
      : status;
  const [identity] = split(error?.body);
  if (identity?.type === Type.name) return new TracerError(toText(identity.body));
  return new TracerError(errorName(toNumber(identity?.body)));
}
