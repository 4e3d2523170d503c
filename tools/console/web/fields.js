// Packed little-endian numbers, named as the tools' `--as` names them.

/** @typedef {import('./client/wire.js').Bytes} Bytes */

const ARRAYS = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  u64: BigUint64Array,
  i64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
};

/** @typedef {keyof typeof ARRAYS} FieldType */

export const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/**
 * A text has one kind of separator, so that a decimal comma is an error and not two numbers.
 * @param {string} text
 */
export function wordsOf(text) {
  const separator = [';', ','].find((mark) => text.includes(mark)) ?? /\s+/;
  const words = text.trim().split(separator);
  if (words.at(-1) === '') words.pop();
  return words.map((word) => word.trim());
}

/** @param {string} text Such as `i16,i16,f32`. */
export function parseTypes(text) {
  const types = wordsOf(text.toLowerCase());
  const unknown = types.find((type) => !Object.hasOwn(ARRAYS, type));
  if (unknown === undefined && types.length > 0) return /** @type {FieldType[]} */ (types);
  const list = Object.keys(ARRAYS).join(' ');
  throw new Error(
    `${unknown ? `“${unknown}” is not a type; use` : 'name its fields, from'} ${list}`,
  );
}

/** @param {FieldType} type */
const sizeOf = (type) => ARRAYS[type].BYTES_PER_ELEMENT;

/** The shortest decimal that reads back as the same f32. @param {number} single */
function shortest(single) {
  for (let digits = 1; digits <= 9; ++digits) {
    const decimal = Number(single.toPrecision(digits));
    if (Math.fround(decimal) === single) return decimal;
  }
  return single;
}

/** @param {FieldType} type @param {number | bigint} value */
export const printField = (type, value) => String(type === 'f32' ? shortest(Number(value)) : value);

/** @param {FieldType[]} types @param {Bytes} bytes */
export function unpack(types, bytes) {
  const size = types.reduce((sum, type) => sum + sizeOf(type), 0);
  if (size !== bytes.length) {
    throw new Error(`the value has ${bytes.length} bytes, but these fields take ${size}`);
  }
  let at = 0;
  return types.map((type) => {
    const start = at;
    at += sizeOf(type);
    return new ARRAYS[type](bytes.slice(start, at).buffer)[0];
  });
}

/** @param {FieldType} type @param {string} word */
function packFloat(type, word) {
  const packed = (type === 'f32' ? Float32Array : Float64Array).of(
    Number(word.replace(/inf(inity)?$/i, 'Infinity')),
  );
  const fits = DECIMAL.test(word)
    ? Number.isFinite(packed[0])
    : /^[-+]?(nan|inf(inity)?)$/i.test(word);
  if (!fits) throw new Error(`“${word}” does not fit ${type}, a number such as -21.5`);
  return new Uint8Array(packed.buffer);
}

/** @param {FieldType} type @param {string} word */
function packInteger(type, word) {
  const bits = BigInt(8 * sizeOf(type));
  const least = type.startsWith('i') ? -(1n << (bits - 1n)) : 0n;
  const most = least + (1n << bits) - 1n;
  const [, sign, digits] = /^([-+]?)(\d+|0x[\da-f]+)(?:\.0*)?$/i.exec(word) ?? [];
  const value = digits && (sign === '-' ? -BigInt(digits) : BigInt(digits));
  if (typeof value !== 'bigint' || value < least || value > most) {
    throw new Error(`“${word}” does not fit ${type}, a whole number from ${least} to ${most}`);
  }
  return new Uint8Array(BigInt64Array.of(value).buffer, 0, sizeOf(type));
}

/** @param {FieldType[]} types @param {string} text */
export function pack(types, text) {
  const words = wordsOf(text);
  if (words.length !== types.length) {
    throw new Error(`${types.join(',')} takes ${types.length} numbers, not ${words.length}`);
  }
  return Uint8Array.from(
    types.flatMap((type, at) => [
      ...(type.startsWith('f') ? packFloat : packInteger)(type, words[at]),
    ]),
  );
}
