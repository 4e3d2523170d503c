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

/** How far the first series' colour reaches from the plot's right edge, in pixels. */
export const traceLength = (plot) =>
  plot.locator('canvas').evaluate((canvas) => {
    const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    let left = width;
    for (let at = 0; at < data.length; at += 4) {
      if (data[at + 3] > 128 && data[at + 2] > data[at] + 100)
        left = Math.min(left, (at / 4) % width);
    }
    return width - left;
  });

/** Waits until a trace is drawn, and has scrolled on. */
export async function scrolls(plot) {
  const first = await until('a trace', () => traceLength(plot));
  await until('the trace to scroll', async () => (await traceLength(plot)) > first + 10);
}
