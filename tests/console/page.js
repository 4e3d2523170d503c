// The console, as a user sees it.

import assert from 'node:assert/strict';
import { browserTest, rowOf, scrolls, shows, write } from './browser.js';
import { until } from './rig.js';

browserTest('three publishers show, plots move, and a write arrives', async ({ domain, page }) => {
  domain.signal('/imu/accel', 200, (at) => JSON.stringify({ x: Math.sin(at / 40), y: 2 }));
  domain.signal('/battery/voltage', 20, (at) => 24 + (at % 20) / 10);
  domain.hold({ '/drive/mode': 'velocity' });
  const subscriber = await domain.subscriber('-v', '-C', '1', '/drive/command');
  const { url } = await domain.node(['--web']);
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  await page.goto(url);

  await shows(page.locator('.row .name'), 'battery\nvoltage\ndrive\ncommand\nmode\nimu\naccel');
  await shows(rowOf(page, '/drive/mode'), /velocity/);
  await shows(rowOf(page, '/imu/accel').locator('.rate'), /^(19\d|20\d) Hz$/);
  await shows(page.locator('#gallery a'), '/battery/voltage\n/imu/accel');
  await scrolls(page.locator('#gallery .card').first());

  await rowOf(page, '/imu/accel').click();
  await shows(page.locator('#signal .legend'), /^x\s+-?[\d.]+\s+y\s+2$/);
  await shows(page.locator('#signal-mode'), 'live');
  await scrolls(page.locator('#signal'));

  await page.getByRole('button', { name: 'Pause' }).click();
  const frozen = await page.locator('#bytes').innerText();
  const published = page.locator('.tile', { hasText: 'Published' });
  const before = await published.innerText();
  await page.getByRole('button', { name: 'Pin' }).click();
  await until('more values', async () => (await published.innerText()) !== before);
  assert.equal(await page.locator('#bytes').innerText(), frozen);
  await page.goBack();
  await shows(page.locator('#gallery .rate').last(), /^pinned/);

  await page.getByLabel('Filter paths').fill('DRIVE comm');
  await shows(page.locator('.row .name'), 'drive\ncommand');
  await page.keyboard.press('Enter');
  await write(page, 'förward 0.5');
  await subscriber.status;
  assert.equal(subscriber.out, '/drive/command förward 0.5\n');
  await shows(page.locator('#write-result'), /^Wrote 12 B to \/drive\/command/);
  await shows(page.locator('#bytes'), 'förward 0.5');
  assert.deepEqual(
    asked.filter((other) => !other.startsWith(url)),
    [],
  );
});

browserTest('HTML and escapes in paths and payloads stay text', async ({ domain, page }) => {
  const name = '<img src=x onerror=alert(1)>\x1bc\u202e#%41+&';
  const shown = '<img src=x onerror=alert(1)>\\x1bc\\u202e#%41+&';
  domain.hold({
    [`/${name}`]: '<script>alert(1)</script>\x1b[31m<b>red',
    '/__proto__': '{"<i>key</i>\\u001b":1}',
  });
  await domain.subscriber(`/${name}`);
  await page.goto((await domain.node()).url);

  await shows(page.locator('.row .name'), `__proto__\n${shown}`);
  await shows(page.locator('#gallery .legend'), /^<i>key<\/i>\\x1b\s+1$/);
  await shows(
    rowOf(page, `/${shown}`).locator('.value'),
    '<script>alert(1)</script>\\x1b[31m<b>red',
  );
  await rowOf(page, `/${shown}`).click();
  await page.reload();
  await shows(page.locator('#title'), `/${shown}`);
  await shows(page.locator('#bytes'), '<script>alert(1)</script>\\x1b[31m<b>red');
  await page.getByRole('link', { name: 'Links', exact: true }).click();
  await shows(page.locator('#subscription-rows code'), `/${shown}`);
  assert.equal(await page.locator('main :is(img, script, i)').count(), 0);

  const [other] = await Promise.all([
    page.context().waitForEvent('page'),
    page.evaluate(() => void open('/')),
  ]);
  await other.waitForSelector('#bar');
  await assert.rejects(
    other.evaluate(() => document.body.insertAdjacentHTML('beforeend', '<b>')),
    /TrustedHTML/,
  );
});

browserTest(
  'packed fields are shown, plotted, remembered and written',
  async ({ domain, page }) => {
    domain.hold({ '/motor': Buffer.from('cdcccc3dfeff', 'hex') });
    const subscriber = await domain.subscriber('--as', 'f32,i16', '-C', '1', '/motor');
    await page.goto(`${(await domain.node()).url}#/motor`);
    await shows(page.locator('#bytes'), /^0000 {2}cd cc cc 3d fe ff +\.\.\.=\.\.$/);

    await page.getByRole('button', { name: 'Fields' }).click();
    await page.getByLabel('Field types', { exact: true }).fill('f32');
    await shows(page.locator('#value-note'), /has 6 bytes, but these fields take 4/);
    await page.getByLabel('Field types', { exact: true }).fill('f32,i16');
    await page.reload();
    await shows(page.locator('#bytes'), '0  f32  0.1\n1  i16  -2');
    await shows(page.locator('#signal .legend b'), '0.1\n-2');
    await shows(rowOf(page, '/motor').locator('.value'), '0.1 -2');

    await write(page, '1.5 40000');
    await shows(page.locator('#write-result'), /^Not written: “40000” does not fit i16/);
    await write(page, '1.5 -300');
    await subscriber.status;
    assert.equal(subscriber.out, '1.5 -300\n');
    await page.getByLabel('Path to write').fill('/motr');
    await write(page, '1 1');
    await shows(page.locator('#write-result'), 'Not written: nothing subscribes to that path.');
  },
);

browserTest('it takes a token, and carries on when the node is back', async ({ domain, page }) => {
  const tokens = domain.file('tokens', 'sesame viewer read\n');
  const node = await domain.node(['--web', `ws://:0?tokens=${tokens}`]);
  const publisher = domain.start('pub', ['/count'], null);
  publisher.stdin.write('1\n');
  await page.goto(`${node.url}#/count`);
  const signIn = async (token) => {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  };
  await signIn('guess');
  await shows(page.locator('#token-fault'), 'The node refused that token.');
  await signIn('sesame');
  await shows(page.locator('#bytes'), '1');
  await shows(page.locator('#write'), /read rights only/);
  await shows(page.locator('#signal-mode'), 'live');

  node.kill('SIGKILL');
  await shows(page.locator('#state'), 'Reconnecting');
  await node.status;
  publisher.stdin.write('2\n');
  await domain.node(['--web', `ws://:${new URL(node.url).port}?tokens=${tokens}`]);
  await shows(page.locator('#bytes'), '2');
  await shows(page.locator('#signal-mode'), 'live');
  publisher.stdin.write('3\n');
  await shows(page.locator('#bytes'), '3');
  await page.reload();
  await shows(page.locator('#state'), 'Connected');
});

browserTest(
  'a link leads to its node, and shows when it dies',
  async ({ domain, newDomain, page }) => {
    const far = newDomain();
    const robot = await far.node();
    far.signal('/arm/torque', 100, (at) => at % 50);
    const { url } = await domain.node(['--web', 'ws://:0', '--connect', `/robot=${robot.socket}`]);
    await page.goto(`${url}#/robot/arm/torque`);
    await shows(page.locator('#signal-mode'), 'live');
    await scrolls(page.locator('#signal'));

    robot.kill('SIGKILL');
    await shows(rowOf(page, '/robot'), /link down/);
    await page.getByRole('link', { name: 'Links', exact: true }).click();
    await shows(page.getByRole('row', { name: '/robot' }), /refused.*reconnecting/is);
  },
);

browserTest('a stopped subscriber is named, with its losses', async ({ domain, page }) => {
  const subscriber = await domain.subscriber('/camera');
  const { url } = await domain.node();
  const publisher = domain.start('pub', ['--drop', '/camera'], null);
  publisher.stdin.write('first\n');
  await until('the first value', () => subscriber.out);
  subscriber.kill('SIGSTOP');
  const frame = Buffer.from(`${'x'.repeat(4 << 20)}\n`);
  // More than it is lent and its backlog holds, together.
  for (let count = 0; count < 45; ++count) publisher.stdin.write(frame);
  await page.goto(`${url}#links`);
  await shows(page.locator('#notices'), new RegExp(`answer: .*tracer-sub-${subscriber.pid}`));
  const feed = page.locator('#subscription-rows tr', { hasText: 'queued at tracer-pub' });
  await shows(feed.locator('.pill'), 'behind');
  await shows(feed.locator('td.bad'), /^[1-9]\d?$/);

  await feed.getByRole('link').click();
  await shows(page.locator('#value-note'), 'The first 65.5 kB of 4.19 MB.');
});

browserTest(
  'it follows the theme, fits a phone, and is read-only in a frame',
  async ({ domain, page }) => {
    domain.hold({ [`/${'long'.repeat(16)}`]: '1' });
    const { url } = await domain.node();
    await page.setViewportSize({ width: 360, height: 700 });
    await page.goto(url);
    await page.waitForSelector('#gallery canvas');
    for (const [colorScheme, isDark] of [
      ['dark', true],
      ['light', false],
    ]) {
      await page.emulateMedia({ colorScheme });
      const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(Number(/\d+/.exec(colour)) < 128, isDark);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

    await page.goto(`${url}console/uplot/LICENSE.txt`);
    await page.setContent(`<iframe src="${url}" width="1000" height="600"></iframe>`);
    const framed = page.frameLocator('iframe');
    await until('the framed tree', () => framed.locator('.row').count());
    assert.equal(await framed.locator('#write').count(), 0);
  },
);

browserTest(
  'behind an ACL it shows what may be read, and names a refusal',
  async ({ domain, page }) => {
    domain.hold({ '/open': '1', '/secret': '2' });
    const rules = ['--grant', '/:EVERYONE@:read', '--deny', '/secret:EVERYONE@:read'];
    await page.goto(
      `${(await domain.node(['--web', 'ws://:0', '--gateway', ...rules])).url}#/open`,
    );
    await shows(page.locator('#bytes'), '1');
    await shows(page.locator('.row .name'), 'open');
    await domain.subscriber('/open');
    await write(page, '3');
    await shows(page.locator('#write-result'), 'Not written: this page may not write there.');
  },
);
