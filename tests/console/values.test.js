// Formats, series and rates, which need no browser.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wire from '../../tools/console/web/client/wire.js';
import { encode, guessKind, numbersOf, render } from '../../tools/console/web/format.js';
import { Meter } from '../../tools/console/web/meter.js';
import { Series } from '../../tools/console/web/series.js';
import { measure } from '../../tools/console/web/words.js';
import { Domain } from './rig.js';

const utf8 = (text) => new TextEncoder().encode(text);
const hexOf = (bytes) => Buffer.from(bytes).toString('hex');
const fromHex = (text) => Uint8Array.from(Buffer.from(text, 'hex'));

test('fields are packed as tracer-pub packs them', async (context) => {
  const domain = new Domain();
  context.after(() => domain.close());
  const types = 'u8,i8,u16,i16,u32,i32,u64,i64,f32,f64';
  const rows = [
    '0 -128 0 -32768 0 -2147483648 0 -9223372036854775808 -0.1 -1e-300',
    '255,127,65535,32767,4294967295,2147483647,18446744073709551615,9223372036854775807,3e38,inf',
    '0xff; -0x7f; +1; 7.0; 1; 1; 1; 1; .5; 1e2;',
  ];
  const subscriber = await domain.subscriber('--as', 'hex', '-C', '3', '/x');
  domain.start('pub', ['--as', types, '/x'], rows.join('\n'));
  await subscriber.status;
  const packed = rows.map((row) => encode(row, { kind: 'fields', types }));
  assert.equal(packed.map((bytes) => `${hexOf(bytes)}\n`).join(''), subscriber.out);
  const shown = render(packed[0], { kind: 'fields', types }).text.split('\n');
  assert.equal(shown.map((row) => row.slice(8)).join(' '), rows[0]);
});

test('text that does not fit its format is refused by name', () => {
  for (const [text, kind, types, cause] of [
    ['256', 'fields', 'u8', /from 0 to 255/],
    ['-1', 'fields', 'u64', /does not fit u64/],
    ['1.5', 'fields', 'i32', /a whole number/],
    ['1e39', 'fields', 'f32', /does not fit f32/],
    ['1,5 2,5', 'fields', 'f32,f32', /takes 2 numbers, not 3/],
    ['1,,2', 'fields', 'u8,f32,u8', /does not fit f32/],
    ['1', 'fields', 'constructor', /is not a type/],
    ['a b', 'hex', '', /“a” is not hex/],
    ['{a:1}', 'json', '', /not JSON/],
  ]) {
    assert.throws(() => encode(text, { kind, types }), cause);
  }
  assert.equal(hexOf(encode(' 0xDE AD:00 ', { kind: 'hex' })), 'dead00');
});

test('JSON is indented without changing a token', () => {
  const { text } = render(utf8('{"id":18446744073709551615, "a":["x, \\"{y}",{}]}'), {
    kind: 'json',
  });
  assert.equal(
    text,
    '{\n  "id": 18446744073709551615,\n  "a": [\n    "x, \\"{y}",\n    {}\n  ]\n}',
  );
});

test('a format is guessed from the first bytes', () => {
  for (const [text, kind] of [
    ['21.5\r\n', 'text'],
    ['\x1b[31mred', 'text'],
    ['[12:00:01] started', 'text'],
    [`a${'é'.repeat(100)}`, 'text'],
    ['{"a":1}', 'json'],
    ['[1, 2]', 'json'],
    ['a\0', 'hex'],
  ]) {
    assert.equal(guessKind(utf8(text)), kind, text);
  }
  assert.equal(guessKind(fromHex('41ff')), 'hex');
});

test('numbers are found in text and in JSON', () => {
  const found = (text) => numbersOf(utf8(text), { kind: 'text' });
  assert.deepEqual(found(' -2.5e1\r\n'), { labels: [''], values: [-25] });
  assert.deepEqual(found('1, 2'), { labels: ['0', '1'], values: [1, 2] });
  assert.deepEqual(found('{"p":{"x":1},"s":"2","on":true}'), {
    labels: ['p.x', 'on'],
    values: [1, 1],
  });
  assert.equal(found(JSON.stringify(Array(100).fill(1))).values.length, 8);
  for (const text of ['', '0x10', '1 apple', 'null']) assert.equal(found(text), undefined);
});

test('a series keeps a spike of one value, in bounded memory', () => {
  const series = new Series();
  for (let at = 0; at < 400_000; ++at) {
    series.add(at / 2000, { labels: [''], values: [at === 390_007 ? 9 : at % 2] });
  }
  const { times, columns } = series.window(0, 200);
  assert.ok(times.length < 14_000 && times[0] < 140);
  assert.equal(columns[0].filter((value) => value === 9).length, 1);
});

test('a series holds a quiet value, and has a gap where nothing was known', () => {
  const series = new Series();
  series.add(1, { labels: [''], values: [5] });
  series.add(3, { labels: [''], values: [6] });
  series.interrupt(4);
  series.add(8, { labels: [''], values: [7] });
  assert.deepEqual(series.window(0, 9), {
    times: [1, 1, 3, 3, 3, 4, 4, 8, 8, 9],
    columns: [[5, 5, 5, 6, 6, 6, null, 7, 7, 7]],
  });
});

test('a meter is steady on a slow signal, and follows a change at once', () => {
  const meter = new Meter(0, 0);
  for (let second = 1; second <= 20; ++second) meter.add(Math.floor(second / 4), 1000 * second);
  assert.equal(meter.rate, 0.25);
  meter.add(1005, 21_000);
  assert.equal(meter.rate, 1000);
  meter.add(1005, 23_000);
  assert.equal(meter.rate, 0.5);
  meter.add(1005, 32_000);
  assert.equal(meter.rate, 0);
  assert.deepEqual([measure(999.7, 'Hz'), measure(0.25, 'Hz')], ['1 kHz', '0.25 Hz']);
});

test('a meter counts on past 2^32, and past a restart', () => {
  const meter = new Meter(2 ** 32 - 10, 0);
  meter.add(90, 1000);
  assert.deepEqual([meter.rate, meter.count], [100, 2 ** 32 + 90]);
  meter.add(5, 2000);
  assert.equal(meter.rate, 5);
});

test('a TLV is found past any trailer, and a short one is refused', () => {
  const tlvs = wire.split(
    fromHex('013e02000000f401feffffffb129013000000100000000000000839206e30200010061'),
  );
  assert.deepEqual(
    tlvs.map(({ type, body }) => [type, hexOf(body)]),
    [
      [1, 'f401'],
      [1, ''],
      [2, '61'],
    ],
  );
  for (const short of ['01', '01000200f4', '01200000']) {
    assert.throws(() => wire.split(fromHex(short)), /truncated/);
  }
});
