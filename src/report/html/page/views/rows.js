// The table of one grouping, and the page of one of its rows.
import { numberColumn, shareColumn, valueColumns } from '../columns.js';
import { nameOf, tableOf } from '../data.js';
import { card, el, facts, fill, remark } from '../dom.js';
import { full, percent, shareOf, withUnit } from '../numbers.js';
import { Notes } from '../provenance.js';
import { heading, titleOf } from '../shell.js';
import { dataTable } from '../table.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {import('../data.js').Table} Table
 * @typedef {import('../data.js').Row} Row
 * @typedef {import('../data.js').Party} Party
 * @typedef {import('../table.js').TableColumn<Row>} RowColumn
 * @typedef {import('../dom.js').Child} Child
 */

const PARTIES_AT_ONCE = 8;

/** @type {Record<string, string[]>} Beside the name; a row's own page has all its fields. */
const LISTED_FIELDS = {
  function: ['module'], line: ['function'], instruction: ['line', 'function'], call: ['module'],
  data: ['kind', 'size'], sharing: ['kind'], wait: ['kind'], lock: ['kind'], region: ['inside'],
  thread: ['process'], process: ['pid', 'status', 'command'], rank: ['host'], run: ['command'],
};

/** @type {(table: Table, row: Row, field: string) => string | number | null} */
function fieldOf(table, row, field) {
  const index = table.fields.indexOf(field);
  return index < 0 ? null : row[2][index];
}

/** A line opens in its function's source. */
function addressOf(/** @type {Table} */ table, /** @type {Row} */ row) {
  const line = fieldOf(table, row, 'line_number');
  if (row[0] >= 0) return `#function/${row[0]}${line ? `/${line}` : ''}`;
  return row[1] > 0 && `#${table.by}/${table.rows.indexOf(row)}`;
}

/** @type {(table: Table) => import('../table.js').TableSpec<Row>} */
export function rowsSpec(table) {
  const listed = (LISTED_FIELDS[table.by] || [])
    .filter((field) => table.rows.some((row) => fieldOf(table, row, field) !== null));
  /** @type {RowColumn[]} */
  const fields = listed.map((field) => field === 'size'
    ? numberColumn('bytes', (row) => /** @type {number | null} */ (fieldOf(table, row, field)))
    : { heading: field, kind: 'text', value: (row) => fieldOf(table, row, field) });
  return {
    label: titleOf(table.by),
    rows: table.rows,
    leftOut: table.leftOut,
    href: (row) => addressOf(table, row),
    columns: [
      { heading: table.by, kind: 'name', value: (row) => row[2][0] },
      ...fields,
      ...valueColumns(table.columns, (/** @type {Row} */ row) => row[3]),
    ],
  };
}

/** @type {(table: Table) => RowColumn} */
function cumulativeColumn({ rows, columns }) {
  let sum = 0;
  const sums = new Map(rows.map((row) => [row, sum += row[3][0] || 0]));
  return shareColumn('cumulative', (row) => shareOf(sums.get(row) || 0, columns[0].total));
}

/** @type {(data: ReportData, table: Table) => HTMLElement} With the command line's choices. */
export function wholeTable({ choices }, table) {
  const spec = rowsSpec(table);
  if (table.by === choices.by) {
    spec.order = { column: choices.byName ? 0 : -1, isDescending: choices.reversed };
    if (choices.cumulative) spec.columns.push(cumulativeColumn(table));
  }
  return card('', dataTable(spec));
}

/** @type {(data: ReportData, table: Table) => Child[]} */
export function tableView(data, table) {
  const { filter } = data.report;
  return [
    heading(titleOf(table.by), filter && remark(`Only ${filter}; shares are of the whole run.`)),
    wholeTable(data, table),
  ];
}

/** @type {(table: Table, row: Row, ...trail: Child[]) => Child[]} Its name, fields and values. */
export function rowHeader(table, row, ...trail) {
  const notes = new Notes();
  return [
    el('header', {},
      el('nav', { class: 'trail', 'aria-label': 'Within' },
        el('a', { href: `#${table.by}` }, titleOf(table.by)), trail),
      el('h1', { class: 'symbol' }, nameOf(row)),
      facts(table.fields.slice(1).map((field, index) =>
        [field.replace('_', ' '), row[2][index + 1] !== null && String(row[2][index + 1])]))),
    el('div', { class: 'tiles' }, table.columns.map((column, index) => {
      const share = shareOf(row[3][index], column.total);
      return el('div', { class: 'card', title: column.summary },
        el('span', { class: 'faint' }, column.name),
        el('b', {}, withUnit(row[3][index], column.unit)),
        el('span', { class: 'faint' }, share !== null && `${percent(share)} `,
          notes.badge(column)));
    })),
    notes.element,
  ];
}

/** @type {(stack: string | null) => HTMLElement} Innermost first. */
export function frameList(stack) {
  if (!stack) return remark('The stack is unknown.');
  return el('ol', { class: 'frames' },
    stack.split(';').reverse().map((it) => el('li', { title: it }, it)));
}

/** @type {(title: string, parties: Party[] | undefined) => Child} */
function partiesCard(title, parties) {
  if (!parties || !parties.length) return null;
  const whole = parties.reduce((sum, it) => sum + it.seconds, 0);
  const stack = el('div');
  const open = (/** @type {Party} */ party) => fill(stack,
    el('h3', {}, `${party.thread || 'Unknown'}, for ${full(party.seconds)} s`),
    party.reason ? remark(party.reason) : frameList(party.stack));
  open(parties[0]);
  return card(title, dataTable({
    label: title,
    rows: parties,
    open,
    pageSize: PARTIES_AT_ONCE,
    isPlain: parties.length <= PARTIES_AT_ONCE,
    columns: [
      { heading: 'thread', kind: 'text', value: (it) => it.thread || 'unknown' },
      {
        heading: 'stack',
        kind: 'name',
        value: (it) => it.stack && it.stack.split(';').reverse().join(' < '),
      },
      numberColumn('seconds', (it) => it.seconds),
      shareColumn('share', (it) => shareOf(it.seconds, whole)),
    ],
  }), stack);
}

/** @type {(table: Table, row: Row) => Child} The functions that used a data object. */
function usersCard(table, row) {
  const { code } = row[4] || {};
  return code && code.length > 0 && card('By function', dataTable({
    label: 'By function',
    rows: code,
    href: (part) => part[0] >= 0 && `#function/${part[0]}`,
    columns: [
      { heading: 'function', kind: 'name', value: (part) => part[2][1] },
      { heading: 'module', kind: 'text', value: (part) => part[2][2] },
      ...valueColumns(table.columns, (/** @type {Row} */ part) => part[3], row[3][0]),
    ],
  }));
}

/** @type {(data: ReportData, table: Table, row: Row) => Child} The next level down in the code. */
function innerCard(data, { by }, row) {
  const inner = tableOf(data, { module: 'function', directory: 'file', file: 'line' }[by] || '');
  if (!inner) return null;
  const name = nameOf(row);
  const rows = inner.rows.filter((it) => {
    if (by === 'module') return it[1] === row[1];
    const file = String(fieldOf(inner, it, 'file'));
    return name === (by === 'file' ? file : file.slice(0, file.lastIndexOf('/')));
  });
  return card(titleOf(inner.by), dataTable({ ...rowsSpec(inner), rows, leftOut: 0 }));
}

/** @type {(data: ReportData, table: Table, row: Row) => Child[]} */
export function rowView(data, table, row) {
  const { waiters, holders } = row[4] || {};
  return [
    ...rowHeader(table, row),
    innerCard(data, table, row),
    usersCard(table, row),
    el('div', { class: 'pair' }, partiesCard('Waiters', waiters), partiesCard('Holders', holders)),
  ];
}
