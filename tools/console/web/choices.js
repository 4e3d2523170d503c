// What the user chose for each path, kept in the browser.

/** @typedef {{ format?: import('./format.js').Format, pinned?: boolean }} Choice */

const KEY = 'tracer.choices';

/** A browser that blocks storage throws; the page then forgets on reload. @template T @param {() => T} use */
export function withStorage(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** @returns {Map<string, Choice> | undefined} */
const load = () => withStorage(() => new Map(JSON.parse(localStorage.getItem(KEY) ?? '[]')));

let choices = load() ?? new Map();
addEventListener('storage', () => {
  choices = load() ?? choices;
});

/** @param {string} path @returns {Choice | undefined} */
export const choiceFor = (path) => choices.get(path);

/** @param {string} path @param {Choice} change */
export function choose(path, change) {
  choices.set(path, { ...choices.get(path), ...change });
  withStorage(() => localStorage.setItem(KEY, JSON.stringify([...choices])));
}
