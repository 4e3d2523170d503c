// A large, busy system: the page keeps working, and publishers do not wait for it.

import assert from 'node:assert/strict';
import { browserTest, rowOf, scrolls, shows, write } from './browser.js';

browserTest('10,000 vertices and a 10 kHz signal leave it working', async ({ domain, page }) => {
  const cells = Array.from({ length: 10_000 }, (_, at) => [`/cells/c${at}`, String(at)]);
  domain.hold(Object.fromEntries(cells));
  domain.signal('/vibration', 10_000, (at) => Math.sin(at / 2000).toFixed(4));
  const subscriber = await domain.subscriber('-C', '1', '/stop');
  await page.goto(`${(await domain.node()).url}#/vibration`);
  await shows(page.locator('#tree-count'), '10,003 vertices');
  await shows(page.locator('#signal-mode'), 'live');
  await shows(rowOf(page, '/vibration').locator('.rate'), /^(9\.\d+|10(\.\d)?) kHz$/);

  await rowOf(page, '/cells').locator('.toggle').click();
  await shows(rowOf(page, '/cells/c10').locator('.value'), '10');
  await page.locator('#tree').evaluate((tree) => tree.scrollTo(0, tree.scrollHeight));
  await shows(rowOf(page, '/cells/c9999').locator('.value'), '9999');
  assert.ok((await page.locator('.row').count()) < 40);
  await page.getByLabel('Filter paths').pressSequentially('c432');
  await shows(page.locator('#tree-count'), '11 of 10,003 vertices');
  await scrolls(page.locator('#signal'));
  await page.getByLabel('Path to write').fill('/stop');
  await write(page, 'now');
  await subscriber.status;
  assert.equal(subscriber.out, 'now\n');
});

browserTest(
  'a frozen page holds up no publisher, and is no subscriber',
  async ({ domain, page }) => {
    const publisher = domain.start('pub', ['/fast'], null);
    publisher.stdin.write('1\n');
    await page.goto(`${(await domain.node()).url}#/fast`);
    await shows(page.locator('#signal-mode'), 'live');
    publisher.stdin.write('2\n');
    await shows(page.locator('#bytes'), '2');
    const waiting = domain.start('pub', ['--wait-for', '1', '-W', '300ms', '/fast', '0']);
    assert.deepEqual(await waiting.status, [124, null]);

    const debug = await page.context().newCDPSession(page);
    await debug.send('Debugger.enable');
    await Promise.all([
      new Promise((go) => debug.once('Debugger.paused', go)),
      debug.send('Debugger.pause'),
    ]);
    // Over three times what the backlogs and credit between a publisher and a page could hold.
    const block = domain.file('block', '7'.repeat(64 << 10));
    const flood = domain.start('pub', ['-W', '30s', '-C', '8192', '-f', block, '/fast']);
    assert.deepEqual(await flood.status, [0, null], flood.err);
    assert.doesNotMatch(flood.err, /held|waiting/);
    publisher.stdin.write('3\n');
    await debug.send('Debugger.resume');
    await shows(page.locator('#bytes'), '3');
  },
);

browserTest('a signal too fast to see is sampled, not subscribed to', async ({ domain, page }) => {
  domain.start('pub', ['--rate', '100000', '/fast', '1']);
  const sent = [];
  page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(payload)));
  await page.goto(`${(await domain.node()).url}#/fast`);
  await shows(rowOf(page, '/fast').locator('.rate'), /kHz/);
  await scrolls(page.locator('#signal'));
  await shows(page.locator('#signal-mode'), 'sampled');
  assert.ok(sent.some((frame) => frame.includes('report')));
  assert.ok(!sent.some((frame) => frame.includes('subscribers')));
});

browserTest('a member too slow for the gateway is still listed', async ({ domain, page }) => {
  const { url } = await domain.node();
  const subscriber = await domain.subscriber('-C', '1', '/slow');
  const publisher = domain.hold({ '/slow': 'at last' });
  await subscriber.status;
  const socket = page.waitForEvent('websocket');
  publisher.kill('SIGSTOP');
  await page.goto(url);
  await shows(page.locator('#notices'), /too busy to answer/);
  const answer = (await socket).waitForEvent('framereceived', ({ payload }) =>
    payload.includes('at last'),
  );
  publisher.kill('SIGCONT');
  await answer;
  publisher.kill('SIGSTOP');
  await shows(rowOf(page, '/slow'), /at last/);
});
