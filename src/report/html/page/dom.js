// Building elements. Strings only ever become text nodes and attribute values.

/**
 * @typedef {Node | string | null | undefined | false} Child
 * @typedef {Record<string, string | null | undefined | false>} Attributes
 */

// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const LONG_NAME = 60;

/**
 * Spells out control characters, and those that would reorder the text around them.
 * @type {(text: string) => string}
 */
export function printable(text) {
  return text.replace(UNPRINTABLE, (it) =>
    (it > '\xff' ? '\\u' : '\\x') + it.charCodeAt(0).toString(16).padStart(2, '0'));
}

/**
 * A long name without its template arguments, which would push the function's own out of sight.
 * @type {(name: string) => string}
 */
export function withoutTemplates(name) {
  if (name.length <= LONG_NAME) return name;
  let depth = 0;
  const outer = name.replace(/\boperator[<>=-]+|->|[<>]|[^]/g, (token) => {
    if (token === '<') return depth++ ? '' : '<…';
    if (token === '>' && depth) depth--;
    return depth ? '' : token;
  });
  // Rust's <Type as Trait>::method has its type there.
  return depth || name.startsWith('<') ? name : outer;
}

/** @type {(parent: Element, ...children: (Child | Child[])[]) => void} */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child) parent.append(typeof child === 'string' ? printable(child) : child);
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, printable(value));
  }
  if (children.length) fill(element, ...children);
  return element;
}

/** @type {(id: string) => HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(title: string, ...children: (Child | Child[])[]) => HTMLElement} */
export function card(title, ...children) {
  return el('section', { class: 'card' }, title && el('h2', {}, title), ...children);
}

/** @type {(...children: Child[]) => HTMLElement} */
export function remark(...children) {
  return el('p', { class: 'faint' }, children);
}

/** @type {(pairs: [string, Child][]) => HTMLElement} Pairs without a value are left out. */
export function facts(pairs) {
  return el('dl', { class: 'facts' }, pairs.filter(([, value]) => value).map(([name, value]) =>
    el('div', {}, el('dt', {}, name), el('dd', {}, value))));
}

/** @type {(label: string, action: () => void) => HTMLButtonElement} */
export function button(label, action) {
  const element = el('button', { type: 'button' }, label);
  element.addEventListener('click', action);
  return element;
}

/**
 * Nothing if there is only one option.
 * @type {(label: string, options: string[], chosen: number, change: (index: number) => void) =>
 *   Child}
 */
export function chooser(label, options, chosen, change) {
  const select = el('select', {}, options.map((it) => el('option', {}, it)));
  select.selectedIndex = chosen;
  select.addEventListener('change', () => change(select.selectedIndex));
  return options.length > 1 && el('label', {}, `${label} `, select);
}

/** @type {(label: string, text: string, change: (text: string) => void) => HTMLInputElement} */
export function searchBox(label, text, change) {
  const box = el('input', { type: 'search', placeholder: 'Search  /', 'aria-label': label });
  box.value = text;
  box.addEventListener('input', () => change(box.value));
  return box;
}

/**
 * Unmodified keys alone are taken, so that the browser's shortcuts still work.
 * @type {(element: HTMLElement, actions: Record<string, () => unknown>) => void}
 */
export function onKeys(element, actions) {
  element.addEventListener('keydown', (event) => {
    const { target, key } = event;
    const isTyping = target !== element &&
      (target instanceof HTMLInputElement || target instanceof HTMLSelectElement);
    const isShortcut = event.metaKey || (event.ctrlKey || event.altKey) &&
      !event.getModifierState('AltGraph');
    if (!actions[key] || isTyping || isShortcut || event.defaultPrevented) return;
    event.preventDefault();
    actions[key]();
  });
}

/** Runs `action` once the view that is being built is on the page. */
export const whenShown = (/** @type {() => void} */ action) => queueMicrotask(action);
