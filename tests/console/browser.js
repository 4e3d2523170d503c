// What each browser test starts from.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { DEADLINE_MS, Domain, launchBrowser, until } from './rig.js';

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser?.close());

/** A test with a domain and a page, which fails if the page throws or breaks its own policy. */
export function browserTest(name, body) {
  test(name, { timeout: 4 * DEADLINE_MS }, async (context) => {
    const domains = [];
    const newDomain = () => domains[domains.push(new Domain()) - 1];
    const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
    context.after(async () => {
      await page.context().close();
      await Promise.all(domains.map((domain) => domain.close()));
    });
    page.setDefaultTimeout(DEADLINE_MS);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('console', (message) => {
      const isRedial = message.text().startsWith('WebSocket connection');
      const isIcon = message.location().url.endsWith('/favicon.ico');
      if (message.type() === 'error' && !isRedial && !isIcon) faults.push(message.text());
    });
    await body({ domain: newDomain(), newDomain, page });
    assert.deepEqual(faults, []);
  });
}

/** Waits until the element's text is `wanted`, or matches it. */
export async function shows(locator, wanted) {
  let text;
  await until(
    () => `${wanted} in ${locator}, which has ${JSON.stringify(text)}`,
    async () => {
      text = (await locator.allInnerTexts()).join('\n');
      return wanted instanceof RegExp ? wanted.test(text) : text === wanted;
    },
  );
}

export const rowOf = (page, path) => page.getByTitle(path, { exact: true });

export async function write(page, value) {
  await page.getByLabel('Value to write').fill(value);
  await page.getByRole('button', { name: 'Write' }).click();
}

/** The first series' pixels: how many columns they are in, and a sum that changes as they move. */
const traceOf = (plot) =>
  plot.locator('canvas').evaluate((canvas) => {
    const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const columns = new Set();
    let sum = 0;
    for (let at = 0; at < data.length; at += 4) {
      if (data[at + 3] < 128 || data[at + 2] < data[at] + 100) continue;
      columns.add((at / 4) % width);
      sum += at;
    }
    return { length: columns.size, sum };
  });

/** Waits until a trace has been seen in four different places. */
export async function scrolls(plot) {
  const seen = new Set();
  await until('the trace to move', async () => {
    const { length, sum } = await traceOf(plot);
    return length > 10 && seen.add(sum).size === 4;
  });
}
