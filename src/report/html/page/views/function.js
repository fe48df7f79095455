// One function: its source and instructions with their values, and its callers and callees.
import { numberColumn, shareColumn, valueColumns } from '../columns.js';
import { nameOf, tableOf } from '../data.js';
import { card, el, onKeys, remark, whenShown } from '../dom.js';
import { shareOf } from '../numbers.js';
import { DataTable, dataTable } from '../table.js';
import { rowHeader } from './rows.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {import('../data.js').Table} Table
 * @typedef {import('../data.js').Listed} Listed
 * @typedef {import('../data.js').Listings} Listings
 * @typedef {import('../dom.js').Child} Child
 */

const LISTED_AT_ONCE = 600;

/**
 * @type {(label: string, listings: Listings, rows: Listed[], open: (row: Listed) => void) =>
 *   DataTable<Listed>}
 */
function listingTable(label, { columns, files }, rows, open) {
  const isCode = rows.some((row) => row[5]);
  const whole = columns[0].additive ? rows.reduce((sum, row) => sum + (row[4][0] || 0), 0) : null;
  const afterGaps = new Set(rows.filter((row, i) => isCode ? row[6]
    : i > 0 && (row[1] !== rows[i - 1][1] || row[2] !== rows[i - 1][2] + 1)));
  /** @type {import('../table.js').TableColumn<Listed>[]} */
  const address = [{ heading: 'address', kind: 'place', value: (row) => String(row[5]) }];
  const table = new DataTable({
    label,
    rows,
    open,
    pageSize: LISTED_AT_ONCE,
    rowClass: (row) => `${row[3] ? 'hot' : ''} ${afterGaps.has(row) ? 'after-gap' : ''}`,
    columns: [
      ...isCode ? address : [],
      {
        heading: 'line',
        kind: 'place',
        value: (row) => row[1] < 0 ? null : `${files[row[1]].replace(/.*\//, '')}:${row[2]}`,
        tip: (row) => files[row[1]],
      },
      { heading: isCode ? 'instruction' : 'source', kind: 'code', value: (row) => row[0] },
      ...valueColumns(columns, (/** @type {Listed} */ row) => row[4], whole),
    ],
  });
  table.element.classList.add('listing');
  onKeys(table.element, { n: () => table.focusNext((row) => row[3] > 0) });
  if (rows.length) {
    const hottest = rows.reduce((most, row) => (row[4][0] || 0) > (most[4][0] || 0) ? row : most);
    whenShown(() => table.centre(hottest));
  }
  return table;
}

/** @type {(data: ReportData, index: number, line?: number) => Child[]} */
function listingCards({ listings }, index, line) {
  const listing = listings && listings.functions.find((it) => it.function === index);
  const elsewhere = el('code', {}, 'assay annotate --function NAME');
  if (!listings || !listing)
    return [remark('This page does not have its code. ', elsewhere, ' shows any function’s.')];
  const { lines, instructions, notices } = listing;
  const sameLine = (/** @type {Listed} */ a) => (/** @type {Listed} */ b) =>
    a[1] === b[1] && a[2] === b[2];
  /** @type {DataTable<Listed>} */
  const source = listingTable('Source', listings, lines,
    (row) => code.focusNext(sameLine(row), -1));
  const code = listingTable('Instructions', listings, instructions,
    (row) => source.focusNext(sameLine(row)));
  if (line) whenShown(() => source.focusNext((row) => row[2] === line && row[4].length > 0, -1));
  return [
    ...notices.map((it) => el('div', { class: 'finding note' }, el('p', {}, it))),
    lines.length > 0 && card('Source', source.element),
    instructions.length ? card('Instructions', code.element)
      : remark('This page does not have its instructions. ', elsewhere, ' shows them.'),
  ];
}

/** @type {(data: ReportData, functions: Table, index: number, other: 0 | 1) => Child} */
function arcsCard({ calls }, functions, index, other) {
  const rows = calls.filter((arc) => arc[1 - other] === index).sort((a, b) => b[3] - a[3]);
  const whole = rows.reduce((sum, arc) => sum + arc[3], 0);
  const label = other ? 'Callees' : 'Callers';
  const provenance = { source: 'exact' };
  return rows.length > 0 && card(label, dataTable({
    label,
    rows,
    pageSize: 12,
    isPlain: rows.length <= 12,
    href: (arc) => arc[other] >= 0 && `#function/${arc[other]}`,
    columns: [
      {
        heading: 'function',
        kind: 'name',
        value: (arc) => arc[other] < 0 ? '[start]' : nameOf(functions.rows[arc[other]]),
      },
      { ...numberColumn('calls', (arc) => arc[2]), provenance },
      { ...numberColumn('inclusive', (arc) => arc[3]), provenance },
      shareColumn('share', (arc) => shareOf(arc[3], whole)),
    ],
  }));
}

/** @type {(data: ReportData, functions: Table, index: number, line?: number) => Child[]} */
export function functionView(data, functions, index, line) {
  const row = functions.rows[index];
  const modules = tableOf(data, 'module');
  const module = modules ? modules.rows.findIndex((it) => it[1] === row[1]) : -1;
  return [
    ...rowHeader(functions, row,
      module >= 0 && el('a', { href: `#module/${module}` }, String(row[2][1])),
      data.stacks && el('a', { href: `#stack/${index}` }, 'In the flame graph')),
    el('div', { class: 'pair' },
      arcsCard(data, functions, index, 0), arcsCard(data, functions, index, 1)),
    ...listingCards(data, index, line),
  ];
}
