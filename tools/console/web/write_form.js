// Writing a value.

import { byId, inputById, setText } from './dom.js';
import { encode } from './format.js';
import { explain, measure, printable } from './words.js';

/** @typedef {import('./format.js').Format} Format */

const EXAMPLES = {
  text: 'Value',
  json: '{"speed": 0.5}',
  hex: 'de ad 00',
  fields: 'A number for each field',
};

const CAUSES = {
  'path::not_found': 'nothing subscribes to that path',
  'access::denied': 'this page may not write there',
};

export class WriteForm {
  #client;
  #path = inputById('write-path');
  #value = inputById('write-value');
  #types = inputById('write-types');
  #kind = /** @type {HTMLSelectElement} */ (byId('write-kind'));
  #result = byId('write-result');
  #controls = byId('write-controls');
  #readOnly = byId('read-only');
  #isEdited = false;

  /** @param {import('./client/tracer.js').Client} client @param {() => void} onWritten */
  constructor(client, onWritten) {
    this.#client = client;
    const form = byId('write');
    // Another site could frame the page and steer the user's clicks.
    if (top !== self) form.remove();
    form.oninput = () => {
      this.#isEdited = true;
      this.#showFormat();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      await this.#write();
      onWritten();
    };
  }

  /** @param {string} path */
  select(path) {
    this.#path.value = path === '/' ? '' : path;
    this.#value.value = '';
    this.#isEdited = false;
    this.#say('', '');
  }

  /** @param {boolean} mayWrite */
  allow(mayWrite) {
    this.#controls.hidden = !mayWrite;
    this.#readOnly.hidden = mayWrite;
  }

  /** Follows the value's format until the user has touched the form. @param {Format} format */
  suggest({ kind, types = '' }) {
    if (this.#isEdited || this.#kind.form?.contains(document.activeElement)) return;
    this.#kind.value = kind;
    this.#types.value = types;
    this.#showFormat();
  }

  get #format() {
    return /** @type {Format} */ ({ kind: this.#kind.value, types: this.#types.value });
  }

  #showFormat() {
    this.#types.hidden = this.#format.kind !== 'fields';
    this.#value.placeholder = EXAMPLES[this.#format.kind];
  }

  /** @param {string} tone @param {string} text */
  #say(tone, text) {
    this.#result.className = `note ${tone}`;
    setText(this.#result, text);
  }

  async #write() {
    const path = this.#path.value;
    const wasUp = this.#client.state === 'up';
    try {
      const bytes = encode(this.#value.value, this.#format);
      this.#say('', 'Writing…');
      await this.#client.write(path, bytes);
      const time = new Date().toLocaleTimeString();
      this.#say('good', `Wrote ${measure(bytes.length, 'B')} to ${printable(path)} at ${time}.`);
    } catch (error) {
      const { code } = /** @type {{ code?: string }} */ (error);
      const mayHaveArrived = wasUp && (code === 'flow::timeout' || code === 'transport::down');
      this.#say(
        'bad',
        `${mayHaveArrived ? 'Not confirmed' : 'Not written'}: ${explain(error, CAUSES)}.`,
      );
    }
  }
}
