// Numbers, errors and other people's text, as the page shows them.

import { TracerError } from './client/tracer.js';

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat('en', { maximumSignificantDigits: 6, useGrouping: false });

/** @param {number} number */
export const count = (number) => whole.format(number);

/** @param {number} number @param {string} one */
export const countOf = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

/** Such as `1.25 kHz`. @param {number} number @param {string} unit */
export function measure(number, unit) {
  const prefixes = ['', 'k', 'M', 'G', 'T'];
  let step = 0;
  while (number / 1000 ** step >= 999.5 && step < prefixes.length - 1) ++step;
  return `${short.format(number / 1000 ** step)} ${prefixes[step]}${unit}`;
}

/** A plotted number. @param {number | null | undefined} number */
export function reading(number) {
  if (number == null) return '–';
  const size = Math.abs(number);
  if (size >= 1e12 || (size !== 0 && size < 1e-4)) return number.toExponential(3);
  return size >= 1e5 ? String(Math.round(number)) : precise.format(number);
}

/** @param {string} character */
function escaped(character) {
  const code = character.charCodeAt(0).toString(16);
  return code.length <= 2 ? `\\x${code.padStart(2, '0')}` : `\\u${code.padStart(4, '0')}`;
}

const UNSEEN = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Spells out controls, and the characters that would reorder other text. @param {string} text */
export const printable = (text) => text.replace(UNSEEN, escaped);

/** The same, keeping line ends and tabs. @param {string} text */
export const printableLines = (text) =>
  text
    .replaceAll('\r\n', '\n')
    .replace(UNSEEN, (found) => ('\n\t'.includes(found) ? found : escaped(found)));

/** @type {Record<string, string | undefined>} */
const CAUSES = {
  'access::denied': 'access is denied',
  'flow::backpressure': 'it is over one of the node’s limits',
  'flow::timeout': 'the node did not answer',
  'path::invalid': 'there is no route to it',
  'path::not_found': 'there is no such vertex',
  'transport::down': 'the link is down',
};

/** @param {unknown} error @param {Record<string, string>} [causes] Better words for some codes. */
export function explain(error, causes = {}) {
  if (error instanceof TracerError && error.message === error.code) {
    return printable(causes[error.code] ?? CAUSES[error.code] ?? error.code);
  }
  return printable(error instanceof Error ? error.message : String(error));
}
