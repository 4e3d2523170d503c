// Puts the page together: the connection, the address bar, and the two loops that keep it fresh.

import { withStorage } from './choices.js';
import { Client, TracerError } from './client/tracer.js';
import { byId, hrefOf, inputById, make, setChildren, setText } from './dom.js';
import { nodeName, showLinks } from './links_view.js';
import { System } from './system.js';
import { TreeView } from './tree_view.js';
import { VertexPage } from './vertex_page.js';
import { explain } from './words.js';

const FRAME_MS = 30;
const REPORT_PERIOD_MS = 1000;
const REFUSED_PERIOD_MS = 10_000;
const RECORDS_PER_MS = 5;
// The second report comes early, since it brings the first rates.
const FIRST_PERIOD_MS = 400;
const TOKEN_KEY = 'tracer.token';

const STATES = {
  connecting: ['Connecting', 'warn'],
  up: ['Connected', 'good'],
  down: ['Reconnecting', 'bad'],
  refused: ['Token needed', 'bad'],
  closed: ['Closed', 'bad'],
};

const REPORT_FAULTS = {
  'flow::backpressure':
    'they are too many for one frame; add ?path=/a/subtree to this page’s address',
};

const address = new URL('.', location.href);
address.protocol = address.protocol.replace('http', 'ws');
let token = withStorage(() => sessionStorage.getItem(TOKEN_KEY)) ?? '';
const client = new Client(address.href, { token, onState });
const system = new System(client, new URLSearchParams(location.search).get('path') ?? '/');
const tree = new TreeView(system.root, navigate, reportNow);
const page = new VertexPage(client, system, () => {
  show();
  reportNow();
});

let reportFault = '';
let reportDue = 0;
let isReporting = false;
let isSelectionFound = false;
let drawnAt = 0;

/** @param {string} path */
function navigate(path) {
  history.pushState(null, '', hrefOf(path));
  route();
}

/** The path in the address bar; nothing on the links page. */
function selectedPath() {
  if (location.hash === '#links') return undefined;
  const query = `path=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`;
  const names = new URLSearchParams(query).get('path')?.split('/') ?? [];
  return `/${names.filter(Boolean).join('/')}`;
}

function route() {
  const path = selectedPath();
  byId('vertices').hidden = !path;
  byId('links').hidden = !!path;
  byId('vertices-tab').ariaCurrent = path ? 'page' : null;
  byId('links-tab').ariaCurrent = path ? null : 'page';
  isSelectionFound = false;
  page.select(path);
  show();
}

function show() {
  const path = selectedPath();
  if (!path) {
    showLinks(system);
  } else if (isSelectionFound) {
    tree.update();
  } else {
    isSelectionFound = system.find(path) !== undefined;
    tree.select(path, system.find(path));
    openLinksAbove(path);
  }
  page.update();
  showNotices();
}

/** So that the address of a vertex under a link leads to it. @param {string} path */
function openLinksAbove(path) {
  for (let above = path; above; above = above.slice(0, above.lastIndexOf('/'))) {
    const vertex = system.find(above);
    if (!vertex?.link || vertex.open || above === path) continue;
    vertex.open = true;
    reportNow();
  }
}

function showNotices() {
  const silent = system.nodes.filter(({ status }) => status).map(({ node }) => nodeName(node));
  const notices =
    client.state === 'down'
      ? ['The node is not answering. What you see is the last that it said.']
      : [
          reportFault,
          silent.length > 0 ? `Stopped or too busy to answer: ${silent.join(', ')}.` : '',
        ];
  setChildren(
    byId('notices'),
    notices.filter(Boolean).map((text) => make('p', {}, text)),
  );
}

/** @param {import('./client/tracer.js').State} state */
function onState(state) {
  const [word, tone] = STATES[state];
  setText(byId('state'), word);
  byId('state').className = `pill ${tone}`;
  document.body.classList.toggle('stale', state !== 'up');
  if (state !== 'up') page.rest();
  if (state === 'refused') askForToken();
  reportFault = '';
  showNotices();
  reportNow();
}

function askForToken() {
  const dialog = /** @type {HTMLDialogElement} */ (byId('sign-in'));
  setText(byId('token-fault'), token ? 'The node refused that token.' : '');
  dialog.onclose = () => {
    token = inputById('token').value.trim();
    inputById('token').value = '';
    withStorage(() => sessionStorage.setItem(TOKEN_KEY, token));
    client.setToken(token);
  };
  dialog.showModal();
}

function reportNow() {
  reportDue = 0;
}

async function report() {
  isReporting = true;
  const period = system.round === 0 ? FIRST_PERIOD_MS : REPORT_PERIOD_MS;
  reportDue = performance.now() + Math.max(period, system.recordCount / RECORDS_PER_MS);
  try {
    await system.refresh();
    reportFault = '';
  } catch (error) {
    const isTooLarge = error instanceof TracerError && error.code === 'flow::backpressure';
    if (isTooLarge) reportDue = performance.now() + REFUSED_PERIOD_MS;
    if (client.state === 'up')
      reportFault = `Cannot list the vertices: ${explain(error, REPORT_FAULTS)}.`;
  }
  isReporting = false;
  show();
}

// The browser stops calling this while the page is out of sight, and so all traffic stops.
/** @param {number} now */
function onFrame(now) {
  requestAnimationFrame(onFrame);
  if (now - drawnAt < FRAME_MS || client.state !== 'up') return;
  drawnAt = now;
  if (!isReporting && now >= reportDue) void report();
  page.draw();
}

addEventListener('hashchange', route);
document.addEventListener('visibilitychange', () => document.hidden && page.rest());
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  byId('filter').focus();
});
setText(byId('host'), location.host);
document.title = `Tracer · ${location.host}`;
route();
requestAnimationFrame(onFrame);
