// Real tools in a domain of their own, and headless Chromium.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

const require = createRequire(new URL('../../tools/console/', import.meta.url));
const tools = resolve(process.env.BUILD_DIR ?? 'build', 'tools');

export const DEADLINE_MS = 30_000;

/** Polls until `probe` gives something, and returns that. */
export async function until(what, probe) {
  for (const end = Date.now() + DEADLINE_MS; Date.now() < end; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`timed out waiting for ${typeof what === 'string' ? what : what()}`);
}

export function launchBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  if (!executablePath) throw new Error('there is no chromium on PATH');
  return require('playwright-core').chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

/** Lines without end: `line(0)`, `line(1)` and so on. */
export function lines(line) {
  let next = 0;
  return new Readable({
    read() {
      this.push(Array.from({ length: 500 }, () => `${line(next++)}\n`).join(''));
    },
  });
}

export class Domain {
  #folder = mkdtempSync(join(tmpdir(), 'tracer-console-'));
  #children = [];

  /** Starts a tool, whose output so far is then in `.out` and `.err`. */
  start(tool, args, input = '') {
    const child = spawn(join(tools, `tracer-${tool}`), args, {
      env: { TRACER_RUNTIME_DIR: this.#folder },
    });
    Object.assign(child, { bytes: Buffer.alloc(0), err: '', status: once(child, 'close') });
    Object.defineProperty(child, 'out', { get: () => child.bytes.toString() });
    child.stdout.on('data', (data) => {
      child.bytes = Buffer.concat([child.bytes, data]);
    });
    child.stderr.on('data', (data) => {
      child.err += data;
    });
    child.stdin.on('error', () => {});
    if (input instanceof Readable) input.pipe(child.stdin);
    else if (input !== null) child.stdin.end(input);
    this.#children.push(child);
    return child;
  }

  /** A `tracer-node` with its console, whose page is at `.url` and listener at `.socket`. */
  async node(args = ['--web', 'ws://:0']) {
    const child = this.start('node', args);
    child.url = await until('the console', () => {
      if (child.exitCode !== null) throw new Error(child.err);
      return /console at (http\S+)\n/.exec(child.err)?.[1];
    });
    child.socket = `ws://${new URL(child.url).host}`;
    return child;
  }

  async subscriber(...args) {
    const child = this.start('sub', ['--ready', ...args]);
    await until('the subscriber', () => child.err.includes('ready'));
    return child;
  }

  signal(path, hertz, line, ...args) {
    return this.start('pub', ['--rate', String(hertz), ...args, path], lines(line));
  }

  /** Publishes `{path: text or bytes}`, and keeps serving it. */
  hold(values) {
    const json = Object.entries(values).map(([path, value]) =>
      JSON.stringify({ path, base64: Buffer.from(value).toString('base64') }),
    );
    return this.start('pub', ['--json', '--hold'], json.join('\n'));
  }

  file(name, text) {
    const path = join(this.#folder, name);
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }

  async close() {
    for (const child of this.#children) child.kill('SIGKILL');
    await Promise.all(this.#children.map(({ status }) => status));
    rmSync(this.#folder, { recursive: true });
  }
}
