// A table that sorts, searches and is walked with keys. Only the rows on show become elements.
import {
  button, el, fill, onKeys, printable, searchBox, whenShown, withoutTemplates,
} from './dom.js';
import { counted, full } from './numbers.js';
import { Notes } from './provenance.js';

/**
 * @template T
 * @typedef {object} TableColumn
 * @property {string} heading
 * @property {(row: T) => string | number | null} value what it sorts by; strings are searched
 * @property {(row: T) => string} [text] if that is not the value
 * @property {string} [kind] its class: number (the default), name, text or code
 * @property {(row: T) => string} [tip]
 * @property {(row: T) => number | null} [bar] drawn behind the text, to the largest one's scale
 * @property {(row: T) => string} [tone] a further class
 * @property {string | null} [summary]
 * @property {import('./data.js').Provenance} [provenance]
 */

/**
 * @template T
 * @typedef {object} TableSpec
 * @property {string} label
 * @property {T[]} rows
 * @property {TableColumn<T>[]} columns
 * @property {(row: T) => string | false} [href]
 * @property {(row: T) => void} [open] for rows without an address
 * @property {(row: T) => string} [rowClass]
 * @property {number} [pageSize]
 * @property {number} [leftOut] rows that the page does not have
 * @property {boolean} [isPlain] without a search box
 * @property {{column: number, isDescending: boolean}} [order] at first; column -1 is as given
 */

/**
 * Going back to a table finds it as it was left.
 * @type {Map<string, {query: string, column: number, isDescending: boolean, shown: number,
 *   opened: unknown}>}
 */
const states = new Map();
const COLLATOR = new Intl.Collator('en', { numeric: true });
const PAGE_SIZE = 200;
const PAGE_STEP = 15;

/** @template T */
export class DataTable {
  /** @param {TableSpec<T>} spec */
  constructor(spec) {
    this.spec = spec;
    this.pageSize = spec.pageSize || PAGE_SIZE;
    const key = `${location.hash} ${spec.label}`;
    this.state = states.get(key) || {
      query: '', column: -1, isDescending: false, ...spec.order, shown: this.pageSize, opened: null,
    };
    states.set(key, this.state);
    /** @type {T[]} */
    this.rows = [];
    this.current = 0;
    this.longestBars = spec.columns.map(({ bar }) =>
      bar ? spec.rows.reduce((most, row) => Math.max(most, bar(row) || 0), 0) : 0);
    this.body = el('tbody');
    this.count = el('span', { class: 'faint count', role: 'status' });
    this.more = button('Show more', () => this.focusAt(this.body.rows.length));
    this.search = searchBox(`Search ${spec.label}`, this.state.query, (text) => {
      Object.assign(this.state, { query: text, shown: this.pageSize });
      this.arrange();
    });
    const notes = new Notes();
    this.headings = spec.columns.map((column, index) => el('th',
      { class: column.kind || 'number', scope: 'col', title: column.summary },
      button(column.heading, () => this.sortBy(index)),
      column.provenance && notes.badge(column.provenance)));
    this.element = el('div', { class: 'data-table' },
      !spec.isPlain && el('div', { class: 'toolbar' }, this.search, this.count),
      el('div', { class: 'scroller' }, el('table', { 'aria-label': spec.label },
        el('thead', {}, el('tr', {}, this.headings)), this.body)),
      this.more, notes.element);
    this.listen();
    this.arrange();
    const opened = this.rows.indexOf(/** @type {T} */ (this.state.opened));
    this.state.opened = null;
    if (opened >= 0) whenShown(() => this.focusAt(opened));
  }

  listen() {
    const move = (/** @type {number} */ step) => () => this.focusAt(this.current + step);
    onKeys(this.search, { ArrowDown: () => this.focusAt(0), Enter: () => this.focusAt(0) });
    onKeys(this.body, {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      PageDown: move(PAGE_STEP),
      PageUp: move(-PAGE_STEP),
      Home: () => this.focusAt(0),
      End: () => this.focusAt(this.body.rows.length - 1),
      Enter: () => this.open(this.rows[this.current]),
    });
    this.body.addEventListener('focusin', ({ target }) => {
      const line = /** @type {Element} */ (target).closest('tr');
      if (line) this.makeCurrent(line.sectionRowIndex);
    });
    this.body.addEventListener('click', (event) => {
      const line = /** @type {Element} */ (event.target).closest('tr');
      if (line && !event.ctrlKey && !event.metaKey && !String(getSelection()))
        this.open(this.rows[line.sectionRowIndex]);
    });
  }

  /** @param {T} row */
  open(row) {
    const { href, open } = this.spec;
    const address = href && href(row);
    if (address) {
      this.state.opened = row;
      location.hash = address;
    } else if (open) {
      open(row);
    }
  }

  /** Each click goes on: the natural way, the other way, and then as the rows were given. */
  sortBy(/** @type {number} */ index) {
    const { state } = this;
    const isNumber = !this.spec.columns[index].kind;
    if (state.column !== index) Object.assign(state, { column: index, isDescending: isNumber });
    else if (state.isDescending === isNumber) state.isDescending = !isNumber;
    else Object.assign(state, { column: -1, isDescending: false });
    this.arrange();
  }

  matchingRows() {
    const words = this.state.query.toLowerCase().split(' ').filter(Boolean);
    const searched = this.spec.columns.filter((it) => it.kind);
    return this.spec.rows.filter((row) => {
      if (!words.length) return true;
      const text = printable(searched.map((it) => textOf(it, row)).join(' ')).toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  arrange() {
    const { state, spec } = this;
    this.rows = this.matchingRows();
    if (state.column >= 0) {
      const { value } = spec.columns[state.column];
      this.rows.sort((a, b) => compare(value(a), value(b), state.isDescending ? -1 : 1));
    } else if (state.isDescending) {
      this.rows.reverse();
    }
    this.headings.forEach((heading, index) => heading.setAttribute('aria-sort',
      index !== state.column ? 'none' : state.isDescending ? 'descending' : 'ascending'));
    fill(this.count, state.query && `${full(this.rows.length)} of `,
      counted(spec.rows.length, 'row'),
      spec.leftOut ? `; ${full(spec.leftOut)} more are left out by --limit or a cut-off` : '');
    fill(this.body);
    this.showRows();
    this.makeCurrent(0);
  }

  showRows() {
    for (const row of this.rows.slice(this.body.rows.length, this.state.shown))
      this.body.append(lineOf(this.spec, this.longestBars, row));
    this.more.hidden = this.state.shown >= this.rows.length;
  }

  /** One row alone is a stop for the Tab key. */
  makeCurrent(/** @type {number} */ index) {
    const { rows } = this.body;
    if (rows[this.current]) rows[this.current].tabIndex = -1;
    if (rows[index]) rows[index].tabIndex = 0;
    this.current = index;
  }

  /** @param {number} wanted */
  lineAt(wanted) {
    const index = Math.max(0, Math.min(wanted, this.rows.length - 1));
    if (index >= this.state.shown) this.state.shown = index + this.pageSize;
    this.showRows();
    this.makeCurrent(index);
    return this.body.rows.item(index);
  }

  /** @param {number} index */
  focusAt(index) {
    const line = this.lineAt(index);
    if (!line) return;
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: 'nearest' });
  }

  /** Goes to the next row that passes `test`, and round to the first after the last. */
  focusNext(/** @type {(row: T) => boolean} */ test, after = this.current) {
    const next = this.rows.findIndex((row, index) => index > after && test(row));
    const index = next < 0 ? this.rows.findIndex(test) : next;
    if (index >= 0) this.focusAt(index);
  }

  /** Scrolls the table, and not the page. */
  centre(/** @type {T} */ row) {
    const line = this.lineAt(this.rows.indexOf(row));
    const scroller = line && line.closest('.scroller');
    if (line && scroller) scroller.scrollTop = line.offsetTop - scroller.clientHeight / 2;
  }
}

/**
 * What has no value comes last in either direction.
 * @type {(a: string | number | null, b: string | number | null, sign: number) => number}
 */
function compare(a, b, sign) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const areNumbers = typeof a === 'number' && typeof b === 'number';
  return sign * (areNumbers ? a - b || 0 : COLLATOR.compare(String(a), String(b)));
}

/** @type {<T>(column: TableColumn<T>, row: T) => string} */
function textOf(column, row) {
  if (column.text) return column.text(row);
  const value = column.value(row);
  return value === null ? '' : String(value);
}

/** @type {<T>(spec: TableSpec<T>, longestBars: number[], row: T) => HTMLTableRowElement} */
function lineOf(spec, longestBars, row) {
  const href = spec.href && spec.href(row);
  const classes = [(href || spec.open) && 'opens', spec.rowClass && spec.rowClass(row)];
  return el('tr', { tabindex: '-1', class: classes.filter(Boolean).join(' ') },
    spec.columns.map((column, index) => {
      const text = textOf(column, row);
      const shown = column.kind === 'name' ? withoutTemplates(text) : text;
      const cell = el('td', {
        class: (column.kind || 'number') + (column.tone ? ` ${column.tone(row)}` : ''),
        title: column.tip ? column.tip(row) : column.kind && text.length > 24 && text,
      }, href && !index ? el('a', { href, tabindex: '-1' }, shown) : shown);
      if (column.bar && longestBars[index]) {
        cell.classList.add('bar');
        cell.style.setProperty('--share', `${100 * (column.bar(row) || 0) / longestBars[index]}%`);
      }
      return cell;
    }));
}

/** @type {<T>(spec: TableSpec<T>) => HTMLElement} */
export const dataTable = (spec) => new DataTable(spec).element;
