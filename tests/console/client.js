// The protocol client, imported by a page that is not the console.

import assert from 'node:assert/strict';
import { browserTest } from './browser.js';
import { until } from './rig.js';

async function connect(page, node) {
  await page.goto(`${node.url}console/icon.svg`);
  await page.evaluate(async (socket) => {
    const { Client } = await import('/console/client/tracer.js');
    window.client = new Client(socket);
    window.text = (bytes) => new TextDecoder().decode(bytes);
    await window.client.ready();
  }, node.socket);
}

/** Subscribes, keeping each sample in `window.heard`. */
const listen = (page, path, options) =>
  page.evaluate(
    ([path, options]) =>
      new Promise((live) => {
        window.heard = [];
        const keep = (sample) => window.heard.push({ ...sample, bytes: window.text(sample.bytes) });
        const onState = (error) => error || live();
        window.subscription = window.client.subscribe(path, keep, { ...options, onState });
      }),
    [path, options],
  );

const heard = async (page, count) => {
  await until(`${count} samples`, () =>
    page.evaluate((count) => window.heard.length >= count, count),
  );
  return JSON.parse(await page.evaluate(() => JSON.stringify(window.heard)));
};

const numbers = (count) => Array.from({ length: count }, (_, at) => String(at));

browserTest('the client reads, lists, writes and names errors', async ({ domain, page }) => {
  const large = 'x'.repeat(100_000);
  const subscriber = await domain.subscriber('-C', '3', '/a');
  domain.hold({ '/a': 'parent', '/a/b': large });
  await until('both values', () => subscriber.out.length > large.length);
  await connect(page, await domain.node());
  const results = await page.evaluate(async () => {
    const { client, text } = window;
    const code = (error) => error.code;
    return [
      text(await client.read('/a')),
      text(await client.read('/a/b')),
      await client.list('/a'),
      await client.write('/a/c', 'y'.repeat(70_000)),
      await client.read('/none').catch(code),
      await client.read('/a.b').catch(code),
      await client.write('/a/c', new Uint8Array(16 << 20)).catch(code),
      client.close(),
      await client.read('/a').catch(code),
    ];
  });
  assert.deepEqual(results, [
    'parent',
    large,
    ['b'],
    undefined,
    'path::not_found',
    'path::invalid',
    'flow::backpressure',
    undefined,
    'transport::down',
  ]);
  await subscriber.status;
  assert.equal(subscriber.out, `parent\n${large}\n${'y'.repeat(70_000)}\n`);
});

browserTest('with `every`, the client gets each value, with its path', async ({ domain, page }) => {
  await connect(page, await domain.node());
  await listen(page, '/log', { every: true });
  const publisher = domain.start('pub', ['/log/a'], numbers(20_000).join('\n'));
  assert.deepEqual(await publisher.status, [0, null]);
  const expected = numbers(20_000).map((bytes) => ({
    path: '/log/a',
    bytes,
    lost: 0,
    resumed: false,
  }));
  assert.deepEqual(await heard(page, 20_000), expected);

  const feeds = () =>
    page.evaluate(
      async () => (await window.client.report({ kinds: 8 })).filter(({ kind }) => kind).length,
    );
  assert.equal(await feeds(), 1);
  await page.evaluate(() => {
    window.subscription.close();
    window.client.subscribe('/log', () => {}).close();
  });
  await until('both subscriptions to end', async () => (await feeds()) === 0);
});

browserTest(
  'a subscription under a link outlives the far node',
  async ({ domain, newDomain, page }) => {
    const far = newDomain();
    const robot = await far.node();
    await connect(
      page,
      await domain.node(['--web', 'ws://:0', '--connect', `/robot=${robot.socket}`]),
    );
    await listen(page, '/robot/log', { every: true });
    assert.deepEqual(await far.start('pub', ['/log/a'], numbers(2000).join('\n')).status, [
      0,
      null,
    ]);
    assert.deepEqual(
      (await heard(page, 2000)).map(({ path, bytes, lost }) => [path, bytes, lost]),
      numbers(2000).map((bytes) => ['/robot/log/a', bytes, 0]),
    );

    robot.kill('SIGKILL');
    await robot.status;
    await far.node(['--web', robot.socket]);
    far.start('pub', ['--wait-for', '1', '/log', 'back']);
    const last = (await heard(page, 2001)).at(-1);
    assert.deepEqual(last, { path: '/robot/log', bytes: 'back', lost: 0, resumed: true });
  },
);
