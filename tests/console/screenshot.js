// Takes the README's picture of a simulated robot: node tests/console/screenshot.js docs/console.png

import { setTimeout as sleep } from 'node:timers/promises';
import { Domain, launchBrowser } from './rig.js';

const { sin, cos, random, tanh } = Math;
const noisy = (value, noise) => +(value + noise * (random() - 0.5)).toFixed(3);

export async function startRobot(domain) {
  const signal = (path, hertz, at) => domain.signal(path, hertz, (count) => at(count / hertz));
  signal('/imu/accel', 1000, (t) =>
    JSON.stringify({
      x: noisy(2.5 * sin(1.9 * t), 0.4),
      y: noisy(1.6 * cos(1.1 * t) - 2, 0.4),
      z: noisy(9.81 + 0.5 * sin(3 * t), 0.4),
    }),
  );
  signal('/drive/left/current', 200, (t) => noisy(3 + 1.4 * tanh(5 * sin(1.4 * t)), 0.2));
  signal('/drive/left/speed', 100, (t) => noisy(820 + 160 * sin(0.9 * t) + 30 * sin(3.1 * t), 6));
  signal('/battery/voltage', 10, (t) => noisy(25.1 - 0.012 * t - 0.04 * sin(1.4 * t), 0.01));
  domain.hold({
    '/battery/state': 'discharging',
    '/drive/mode': 'velocity',
    '/imu/model': 'six-axis',
    '/mission/goal': '{"dock":"north"}',
    '/mission/step': 'returning',
    '/lidar/scan': Buffer.from(Array.from({ length: 720 }, (_, at) => (at * 37) % 256)),
  });
  await domain.subscriber('--latest', '/drive/command');
}

if (process.argv[1] === import.meta.filename) {
  const domain = new Domain();
  const browser = await launchBrowser();
  try {
    const node = await domain.node(['--web']);
    await startRobot(domain);
    const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
    await page.goto(node.url);
    await sleep(13_000);
    await page.screenshot({ path: process.argv[2] });
  } finally {
    await browser.close();
    await domain.close();
  }
}
