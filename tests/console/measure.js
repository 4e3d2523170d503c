// The figures in docs/performance/other.md: node tests/console/measure.js [page|publishers]

import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Domain, launchBrowser } from './rig.js';

const ROUNDS = 5;

function summary(name, unit, figures) {
  const sorted = figures.toSorted((a, b) => a - b);
  const at = (part) => +sorted[Math.round(part * (sorted.length - 1))].toPrecision(3);
  const tail = sorted.length >= 100 ? `, p99 ${at(0.99)}` : '';
  console.log(`${name}: median ${at(0.5)} ${unit}${tail}, range ${at(0)}-${at(1)}`);
}

/** Seconds that the process's threads have run for. */
const busySeconds = ({ pid }) =>
  readdirSync(`/proc/${pid}/task`)
    .map((task) => Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'), 10))
    .reduce((sum, nanoseconds) => sum + nanoseconds / 1e9, 0);

async function measurePage(domain, url, page) {
  const cells = Array.from({ length: 10_000 }, (_, at) => [`/cells/c${at}`, String(at)]);
  domain.hold(Object.fromEntries(cells));
  domain.signal('/signal', 10_000, (at) => Math.sin(at / 2000).toFixed(4));
  await page.goto(`${url}#/signal`);
  await page.getByTitle('/cells', { exact: true }).locator('.toggle').click();
  await sleep(10_000);
  await page.evaluate(() => {
    window.gaps = [];
    window.waits = [];
    let last = performance.now();
    const onFrame = () => {
      window.gaps.push(performance.now() - last);
      last = performance.now();
      requestAnimationFrame(onFrame);
    };
    requestAnimationFrame(onFrame);
    addEventListener('keydown', ({ timeStamp }) =>
      requestAnimationFrame(() =>
        setTimeout(() => window.waits.push(performance.now() - timeStamp)),
      ),
    );
  });
  await page.getByLabel('Filter paths').focus();
  for (let round = 0; round < 13; ++round) {
    for (const key of ['c', '4', '3', '2', ...Array(4).fill('Backspace')]) {
      await page.keyboard.press(key, { delay: 100 });
    }
  }
  summary('time between frames', 'ms', await page.evaluate(() => window.gaps));
  summary('from a key in the filter to its frame', 'ms', await page.evaluate(() => window.waits));
}

async function measurePublishers(domain, url, page) {
  const probe = await page.context().browser().newPage();
  await probe.goto(`${url}console/icon.svg`);
  const published = () =>
    probe.evaluate(async () => {
      const { Client, Kind } = await import('/console/client/tracer.js');
      window.client ??= new Client(`ws://${location.host}`);
      await window.client.ready();
      const records = await window.client.report({ path: '/signal', kinds: Kind.vertex });
      return records.reduce((sum, record) => sum + record.published, 0);
    });
  const views = { closed: 'about:blank', overview: url, selected: `${url}#/signal` };
  for (const pace of [
    ['--rate', '10000'],
    ['-C', '1000000000000'],
  ]) {
    const publisher = domain.start('pub', [...pace, '/signal', '1.5']);
    const figures = Object.keys(views).map(() => ({ rates: [], costs: [] }));
    const mark = async () => [await published(), busySeconds(publisher), performance.now() / 1000];
    for (let round = 0; round < ROUNDS; ++round) {
      for (const [at, address] of Object.values(views).entries()) {
        await page.goto(address);
        await sleep(800);
        const before = await mark();
        await sleep(1000);
        const [values, busy, time] = (await mark()).map((after, at) => after - before[at]);
        figures[at].rates.push(values / time);
        figures[at].costs.push((1e9 * busy) / values);
      }
    }
    Object.keys(views).forEach((view, at) => {
      summary(`${pace.join(' ')}, page ${view}: rate`, 'Hz', figures[at].rates);
      summary(`${pace.join(' ')}, page ${view}: processor time a value`, 'ns', figures[at].costs);
    });
    publisher.kill('SIGKILL');
  }
}

const domain = new Domain();
const browser = await launchBrowser();
try {
  const { url } = await domain.node();
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
  await (process.argv[2] === 'publishers' ? measurePublishers : measurePage)(domain, url, page);
} finally {
  await browser.close();
  await domain.close();
}
