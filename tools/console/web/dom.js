// Building the page. Text goes in as text nodes only; the page's policy forbids anything else.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** An element that index.html has. @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** Leaves equal text alone, and so the user's selection. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Likewise for an element's children. @param {Element} parent @param {Node[]} children */
export function setChildren(parent, children) {
  const old = [...parent.childNodes];
  children.forEach((child, at) => {
    if (!old[at]) parent.append(child);
    else if (!child.isEqualNode(old[at])) old[at].replaceWith(child);
  });
  for (const spare of old.slice(children.length)) spare.remove();
}

/**
 * Has a group of buttons choose between their values. Returns a function that marks the chosen one.
 * @param {HTMLElement} group @param {(value: string) => void} onChoice
 */
export function choice(group, onChoice) {
  const buttons = [...group.querySelectorAll('button')];
  for (const button of buttons) button.onclick = () => onChoice(button.value);
  return (/** @type {string} */ value) => {
    for (const button of buttons) button.ariaPressed = String(button.value === value);
  };
}

/** The address of a vertex's page. @param {string} path */
export const hrefOf = (path) => `#${path.split('/').map(encodeURIComponent).join('/')}`;
