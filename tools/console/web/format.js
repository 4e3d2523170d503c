// A payload as text, JSON, hex or typed fields: shown, plotted and written.

import { DECIMAL, pack, parseTypes, printField, unpack, wordsOf } from './fields.js';
import { printable, printableLines } from './words.js';

/** @typedef {import('./client/wire.js').Bytes} Bytes */
/** @typedef {'text' | 'json' | 'hex' | 'fields'} FormatKind */
/** @typedef {{ kind: FormatKind, types?: string }} Format */
/** @typedef {{ labels: string[], values: number[] }} Numbers */

export const MOST_SERIES = 8;
export const MOST_PLOTTED_BYTES = 4096;
const MOST_TEXT_BYTES = 64 << 10;
const MOST_HEX_BYTES = 4096;
// As much as a report has of a value.
const START_BYTES = 128;
const HEX_ROW = 16;

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** @param {number} number */
const hex = (number, width = 2) => number.toString(16).padStart(width, '0');

/** The text of `bytes`, which may stop in the middle of a character. @param {Bytes} bytes */
const textOfStart = (bytes) =>
  decoder.decode(bytes).replace(/\ufffd$/, bytes.length < START_BYTES ? '$&' : '');

/** What a value that starts with these bytes looks like. @param {Bytes} start @returns {FormatKind} */
export function guessKind(start) {
  const text = textOfStart(start.subarray(0, START_BYTES));
  const isBinary = /\ufffd|[^\P{Cc}\t\n\r]/u.test(text.replaceAll('\x1b', ''));
  if (isBinary) return 'hex';
  return /^\s*(\{\s*["}]|\[\s*([[\]{"]|[-\d][^\]\s]*\s*(,|\]\s*$)))/.test(text) ? 'json' : 'text';
}

/** One line for the tree. @param {Bytes} start @param {number} size @param {Format} format */
export function preview(start, size, { kind, types = '' }) {
  const more = start.length < size ? '…' : '';
  if (kind === 'text' || kind === 'json') return printable(textOfStart(start)) + more;
  if (kind === 'fields' && !more) {
    try {
      const layout = parseTypes(types);
      return unpack(layout, start)
        .map((value, at) => printField(layout[at], value))
        .join(' ');
    } catch {
      // The vertex's own page says why the fields do not fit.
    }
  }
  return Array.from(start, (byte) => hex(byte)).join(' ') + more;
}

/** Indents the tokens as they are, since parsing would round a 64-bit number. @param {string} text */
function indentJson(text) {
  const mostIndents = 32;
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, mostIndents))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') {
      ++depth;
      return token + newLine();
    }
    if (token === '}' || token === ']') {
      --depth;
      return newLine() + token;
    }
    if (token === ',') return token + newLine();
    return token === ':' ? ': ' : token.trim();
  });
}

/** @param {Bytes} bytes */
function hexDump(bytes) {
  const rows = [];
  for (let at = 0; at < bytes.length; at += HEX_ROW) {
    const row = [...bytes.subarray(at, at + HEX_ROW)];
    const digits = row.map((byte) => hex(byte)).join(' ');
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, '.');
    rows.push(`${hex(at, 4)}  ${digits.padEnd(3 * HEX_ROW)} ${letters}`);
  }
  return rows.join('\n');
}

/** @param {string} text */
function parseJson(text) {
  try {
    return /** @type {unknown} */ (JSON.parse(text));
  } catch (error) {
    throw new Error(`this is not JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * The value in full, or its first `shown` bytes. Throws if it is not in that format.
 * @param {Bytes} bytes @param {Format} format
 */
export function render(bytes, { kind, types = '' }) {
  if (kind === 'fields') {
    const layout = parseTypes(types);
    const rows = unpack(layout, bytes).map(
      (value, at) =>
        `${String(at).padEnd(3)}${layout[at].padEnd(5)}${printField(layout[at], value)}`,
    );
    return { text: rows.join('\n'), shown: bytes.length };
  }
  const start = bytes.subarray(0, kind === 'hex' ? MOST_HEX_BYTES : MOST_TEXT_BYTES);
  if (kind === 'hex') return { text: hexDump(start), shown: start.length };
  const text = decoder.decode(start);
  if (kind === 'json' && start.length === bytes.length) parseJson(text);
  return { text: printableLines(kind === 'json' ? indentJson(text) : text), shown: start.length };
}

/** @param {unknown} json @param {string} label @param {Numbers} numbers */
function collect(json, label, numbers) {
  if (typeof json === 'number' || typeof json === 'boolean') {
    numbers.labels.push(label);
    numbers.values.push(Number(json));
  } else if (typeof json === 'object' && json) {
    for (const [key, member] of Object.entries(json)) {
      if (numbers.values.length === MOST_SERIES) return;
      collect(member, label ? `${label}.${key}` : key, numbers);
    }
  }
}

/** @param {number[]} values @returns {Numbers} */
const numbered = (values) => ({
  labels: values.map((_, at) => (values.length > 1 ? String(at) : '')),
  values,
});

/**
 * What there is to plot in a value, if anything.
 * @param {Bytes} bytes @param {Format} format @returns {Numbers | undefined}
 */
export function numbersOf(bytes, { kind, types = '' }) {
  if (kind === 'hex' || bytes.length > MOST_PLOTTED_BYTES) return undefined;
  /** @type {Numbers} */
  let numbers = { labels: [], values: [] };
  try {
    if (kind === 'fields') {
      numbers = numbered(unpack(parseTypes(types), bytes).slice(0, MOST_SERIES).map(Number));
    } else {
      const text = decoder.decode(bytes);
      const words = wordsOf(text);
      if (words.every((word) => DECIMAL.test(word))) {
        numbers = numbered(words.slice(0, MOST_SERIES).map(Number));
      } else {
        collect(JSON.parse(text), '', numbers);
      }
    }
  } catch {
    return undefined;
  }
  return numbers.values.length > 0 ? numbers : undefined;
}

/** The same question of a value's start. @param {Bytes} start @param {number} size @param {Format} format */
export function mayHoldNumbers(start, size, format) {
  if (start.length === size) return numbersOf(start, format) !== undefined;
  if (size > MOST_PLOTTED_BYTES || format.kind === 'hex') return false;
  return (
    format.kind === 'fields' || /^[-+\d\s.,;e]+$|^\s*\[-?\d|":\s*\[?-?\d/.test(textOfStart(start))
  );
}

/** The bytes that `text` stands for. Throws, naming the fault. @param {string} text @param {Format} format */
export function encode(text, { kind, types = '' }) {
  if (kind === 'fields') return pack(parseTypes(types), text);
  if (kind === 'json') parseJson(text);
  if (kind !== 'hex') return new TextEncoder().encode(text);
  const words = text.split(/[\s:,]+/).map((word) => word.replace(/^0x(?=.)/i, ''));
  const bad = words.find((word) => !/^([\da-f]{2})*$/i.test(word));
  if (bad) throw new Error(`“${bad}” is not hex, which has two of 0-9 and a-f for each byte`);
  return Uint8Array.from(words.join('').match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
}
