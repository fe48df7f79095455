// The answer, what to be wary of, where it happens, and the figures.
import { tableOf } from '../data.js';
import { card, el, facts, remark } from '../dom.js';
import { noteOf } from '../provenance.js';
import { heading, titleOf } from '../shell.js';
import { dataTable } from '../table.js';
import { adviceList } from './advice.js';
import { figureCards, otherFigures } from './figures.js';
import { findingsList } from './findings.js';
import { frameList, rowsSpec } from './rows.js';
import { topdownCard } from './topdown.js';

/** @typedef {import('../data.js').ReportData} ReportData */

const LARGEST_ROWS = 6;

/** @param {ReportData} data */
function header({ report, headline, command, runs }) {
  const status = report.exit_status;
  return heading(headline.text || `assay ${report.measurement}`,
    command && el('code', { class: 'command' }, command),
    !headline.text && !report.threads && remark(noteOf(headline)),
    facts([
      ['Exit status', status !== null && el('span', { class: status !== 0 && 'failed' },
        `${status}${report.cut_short ? ', cut short' : ''}`)],
      ['Runs', runs > 1 && `${runs}, summed`],
      ['Host', report.host],
      ['Processor', report.processor],
      ['Started', report.started > 0 && new Date(report.started * 1000).toLocaleString()],
      ['Rows are only of', report.filter],
    ]));
}

/** @type {(data: ReportData, by: string) => import('../dom.js').Child} */
function largestRows(data, by) {
  const table = tableOf(data, by);
  const rows = table && !table.isOrdered ? table.rows.filter((row) => row[3][0]) : [];
  return table && rows.length > 0 && card(titleOf(by),
    dataTable({ ...rowsSpec(table), rows: rows.slice(0, LARGEST_ROWS), isPlain: true }),
    table.rows.length > LARGEST_ROWS && el('a', { class: 'all', href: `#${by}` }, 'All rows'));
}

/** @param {import('../data.js').SeenThread} seen */
function threadCard({ thread, state, kind, wait, holder, stack }) {
  return card(thread || '[unknown]',
    facts([['State', state], ['Kind', kind], ['Waits for', wait], ['Held by', holder]]),
    frameList(stack));
}

/** @param {ReportData} data */
export function summaryView(data) {
  const { findings, next = [], settings, threads } = data.report;
  const tables = new Set([data.choices.by, 'data', 'lock', 'region']);
  return [
    header(data),
    ...findingsList(findings),
    ...adviceList(data),
    topdownCard(data),
    ...Array.from(threads ? [] : tables, (by) => largestRows(data, by)),
    next.length > 0 && card('What to measure next',
      el('ul', {}, next.map((it) => el('li', {}, it)))),
    el('div', { class: 'cards' }, threads ? threads.map(threadCard) : figureCards(data),
      Object.keys(settings).length > 0 && card('Settings', facts(Object.entries(settings)))),
    otherFigures(data),
  ];
}
