// Links and subscriptions: their state, their losses and the last thing that went wrong.

import { Kind, LinkState } from './client/tracer.js';
import { join } from './client/wire.js';
import { byId, hrefOf, make, setChildren } from './dom.js';
import { DOMAIN, routeOf } from './system.js';
import { count, measure, printable } from './words.js';

/** @typedef {import('./client/tracer.js').ReportRecord} ReportRecord */
/** @typedef {import('./system.js').System} System */
/** @typedef {[word: string, tone: 'good' | 'warn' | 'bad' | 'plain']} Verdict */

const MOST_ROWS = 200;

/** @type {Record<string, Verdict | undefined>} */
const TROUBLES = {
  'flow::backpressure': ['behind', 'warn'],
  'flow::timeout': ['not answering', 'bad'],
  'transport::down': ['link down', 'bad'],
  'access::denied': ['denied', 'bad'],
};

/** A node's name, from the route to it. @param {string} route */
export const nodeName = (route) =>
  printable(
    route === '/'
      ? 'this node'
      : route.replace(`${DOMAIN}/`, route.startsWith(DOMAIN) ? '' : ' › '),
  );

/** @param {System} system @param {ReportRecord} record @returns {Verdict} */
function verdictOn(system, record) {
  const isLink = record.kind === Kind.link;
  const peer = isLink ? system.nodes.find(({ node }) => node === routeOf(record)) : undefined;
  const status = peer?.status || record.status;
  if (isLink && record.state === LinkState.listening) return ['listening', 'plain'];
  if (isLink && record.state === LinkState.dialling) return ['dialling', 'bad'];
  if (isLink && record.state !== LinkState.up) return ['reconnecting', 'bad'];
  if (status) return TROUBLES[status] ?? [status, 'bad'];
  return [isLink ? 'up' : 'live', 'good'];
}

/** @param {ReportRecord} record */
const hasSuffered = ({ lost, status, refused }) => lost > 0 || refused > 0 || status !== '';

/** Every member is linked to every other, so those links show only when they matter. @param {System} system */
export function linksOf(system) {
  const nodesWithMembers = new Set(
    system.nodes.filter(({ peer }) => !peer).map(({ node }) => node),
  );
  return system.links.filter((link) => {
    if (link.path === DOMAIN) return nodesWithMembers.has(link.node) && hasSuffered(link);
    return (
      !link.path.startsWith(`${DOMAIN}/`) || nodesWithMembers.has(link.node) || hasSuffered(link)
    );
  });
}

/** @param {System} system */
export function healthOf(system) {
  const links = linksOf(system);
  const tones = links.map((link) => verdictOn(system, link)[1]);
  return {
    up: tones.filter((tone) => tone === 'good' || tone === 'warn').length,
    down: tones.filter((tone) => tone === 'bad').length,
    hasLosses: [...links, ...system.subscriptions].some(({ lost }) => lost > 0),
  };
}

/** @param {string} className @param {(Node | string)[]} children */
const cell = (className, ...children) => make('td', { className }, ...children);

/** @param {string} text */
const detail = (text, className = '') => make('small', { className }, printable(text));

/** @param {number} number */
const countCell = (number, tone = '', below = '') =>
  cell(`number ${number === 0 ? 'zero' : tone}`, count(number), detail(below));

/** @param {number} size */
const bytes = (size) => (size > 0 ? measure(size, 'B') : '');

/** @param {Verdict} verdict */
const stateCell = ([word, tone]) => cell('', make('span', { className: `pill ${tone}` }, word));

/** @param {System} system @param {ReportRecord} link */
function linkRow(system, link) {
  const isMember = link.path.startsWith(`${DOMAIN}/`);
  const name = isMember ? nodeName(link.path) : printable(link.path);
  const where = [
    link.node === '/' ? '' : `in ${nodeName(link.node)}`,
    isMember ? 'domain member' : link.address,
  ];
  return [
    cell(
      'what',
      make('code', {}, name),
      detail(where.filter(Boolean).join(' · ')),
      detail(link.fault, 'fault'),
    ),
    stateCell(verdictOn(system, link)),
    cell('', printable(link.transport)),
    cell('', printable(link.rights), detail(isMember ? '' : link.subject)),
    countCell(link.delivered, '', bytes(link.bytes_sent)),
    countCell(link.received, '', bytes(link.bytes_received)),
    countCell(link.lost, 'bad'),
    countCell(link.backlog, 'warn', bytes(link.backlog_bytes)),
    countCell(link.refused, 'warn'),
    countCell(link.redials),
  ];
}

/** @param {System} system @param {ReportRecord} record */
function subscriptionRow(system, record) {
  const isFeed = record.kind === Kind.feed;
  const path = printable(record.path);
  const isHere = record.node === '/' || record.node.startsWith(`${DOMAIN}/`);
  return [
    cell('what', make('code', {}, isHere ? make('a', { href: hrefOf(record.path) }, path) : path)),
    stateCell(verdictOn(system, record)),
    cell(
      '',
      nodeName(isFeed ? join('/', record.peer) : record.node),
      detail(isFeed ? `queued at ${nodeName(record.node)}` : ''),
    ),
    countCell(isFeed ? record.delivered : record.received),
    countCell(record.lost, 'bad'),
    countCell(record.backlog, 'warn', bytes(record.backlog_bytes)),
  ];
}

/**
 * @param {string} id @param {ReportRecord[]} records
 * @param {(record: ReportRecord) => HTMLElement[]} cellsOf
 */
function fill(id, records, cellsOf) {
  // Past the limit, the ones in trouble are the ones to keep.
  const shown =
    records.length <= MOST_ROWS
      ? records
      : records
          .toSorted((a, b) => Number(hasSuffered(b)) - Number(hasSuffered(a)))
          .slice(0, MOST_ROWS);
  const rows = shown.map((record) => make('tr', {}, ...cellsOf(record)));
  const left = records.length - shown.length;
  if (left > 0 || rows.length === 0) {
    const text = left > 0 ? `and ${count(left)} more` : 'None';
    rows.push(make('tr', {}, make('td', { className: 'zero', colSpan: 10 }, text)));
  }
  setChildren(byId(id), rows);
}

/** @param {System} system */
export function showLinks(system) {
  const byRoute = new Intl.Collator('en', { numeric: true }).compare;
  const links = linksOf(system).sort((a, b) => byRoute(routeOf(a), routeOf(b)));
  fill('link-rows', links, (link) => linkRow(system, link));
  // A member's subscription has a feed at every other member.
  const subscriptions = system.subscriptions.filter(
    (record) =>
      record.kind !== Kind.feed || !record.peer.startsWith(`${DOMAIN}/`) || hasSuffered(record),
  );
  fill('subscription-rows', subscriptions, (record) => subscriptionRow(system, record));
}
