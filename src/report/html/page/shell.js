// The frame around the views: the list of them, addresses, the theme and the keys that always work.
import { destroyCharts } from './charts.js';
import { byId, el, fill, onKeys } from './dom.js';

/**
 * @typedef {import('./dom.js').Child} Child
 * @typedef {object} View Its address is #ID, and #ID/1/2 gives it the numbers 1 and 2.
 * @property {string} id
 * @property {string} title
 * @property {(...numbers: number[]) => Child[]} render
 */

/** @type {Record<string, string>} */
const TITLES = {
  data: 'Data objects', sharing: 'Shared lines', syscall: 'System calls', process: 'Processes',
  directory: 'Directories', access: 'Accesses', nesting: 'Nested regions',
};

/** @type {(by: string) => string} Of the view that has the rows of a grouping. */
export function titleOf(by) {
  return TITLES[by] || `${by[0].toUpperCase()}${by.slice(1)}s`;
}

/** @type {(title: string, ...beneath: Child[]) => HTMLElement} */
export function heading(title, ...beneath) {
  return el('header', {}, el('h1', {}, title), beneath);
}

/** Charts take their colours when they are drawn, so `redraw` follows each change. */
function followTheme(/** @type {() => void} */ redraw) {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const set = (/** @type {boolean} */ isDark) => {
    dataset.theme = isDark ? 'dark' : 'light';
    if (document.querySelector('canvas')) redraw();
  };
  set(dark.matches);
  dark.addEventListener('change', () => set(dark.matches));
  byId('theme').addEventListener('click', () => set(dataset.theme !== 'dark'));
}

/** @type {(views: View[], current: () => number) => void} */
function listenToKeys(views, current) {
  const help = /** @type {HTMLDialogElement} */ (byId('keys'));
  byId('help').addEventListener('click', () => help.open || help.showModal());
  byId('close-keys').addEventListener('click', () => help.close());
  const go = (/** @type {number} */ index) => {
    location.hash = views[(index + views.length) % views.length].id;
  };
  const focus = (/** @type {string} */ selector) => {
    const element = byId('view').querySelector(selector);
    if (element instanceof HTMLElement) element.focus();
  };
  onKeys(document.body, {
    ...Object.fromEntries(views.slice(0, 9).map((_, index) => [index + 1, () => go(index)])),
    '[': () => go(current() - 1),
    ']': () => go(current() + 1),
    '/': () => focus('input[type=search]'),
    '?': () => byId('help').click(),
    n: () => focus('tr.hot'),
    t: () => byId('theme').click(),
    Backspace: () => history.back(),
  });
}

/** @type {(kind: string, subject: string, views: View[], first: string) => void} */
export function start(kind, subject, views, first) {
  const main = byId('view');
  const links = views.map((it) => el('a', { href: `#${it.id}` }, it.title));
  let current = 0;
  const draw = () => {
    const [id, ...numbers] = (location.hash.slice(1) || first).split('/');
    current = Math.max(0, views.findIndex((it) => it.id === id));
    links.forEach((link, index) =>
      link.setAttribute('aria-current', index === current ? 'page' : 'false'));
    destroyCharts(main);
    fill(main, views[current].render(...numbers.map(Number)));
    document.title = `${views[current].title} · assay ${kind} · ${subject}`;
  };
  fill(byId('kind'), kind);
  fill(byId('views'), links);
  followTheme(draw);
  listenToKeys(views, () => current);
  addEventListener('hashchange', () => {
    draw();
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  draw();
}
