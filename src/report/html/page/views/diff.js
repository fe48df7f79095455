// Two results: the gate, the totals, and the rows that explain the change.
import { axis, chart, clipped, colour, destroyCharts } from '../charts.js';
import { card, chooser, el, facts, fill } from '../dom.js';
import { full, inUnit, shareOf, short } from '../numbers.js';
import { noteOf } from '../provenance.js';
import { heading, titleOf } from '../shell.js';
import { dataTable } from '../table.js';
import { findingsList } from './findings.js';

/**
 * @typedef {import('../data.js').Change & {unit?: string}} Change
 * @typedef {import('../data.js').DiffData} DiffData
 * @typedef {import('../data.js').DiffTable} DiffTable
 * @typedef {import('../data.js').DiffRow} DiffRow
 * @typedef {import('../data.js').Value} Value
 * @typedef {import('../dom.js').Child} Child
 */

const CHARTED_ROWS = 12;
const BAR_HEIGHT = 24;

/** @type {(change: Change) => Value} */
const difference = (it) => it.old === null || it.new === null ? null : it.new - it.old;

/** @type {(change: Change) => Value} In percent. */
const growth = (it) => shareOf(difference(it), it.old === null ? null : Math.abs(it.old));

/** @type {(value: Value, text: string) => string} */
const signed = (value, text) => `${value !== null && value > 0 ? '+' : ''}${text}`;

/** @type {(change: Change) => string} With enough digits to be held against a limit. */
function growthText(change) {
  const value = growth(change);
  if (!value) return '';
  if (value >= 1e4) return `${short(1 + value / 100)}×`;
  return signed(value, `${value.toFixed(Math.abs(value) < 10 ? 2 : 1)}%`);
}

/** @type {(change: Change) => string} */
function noiseWord(change) {
  const size = Math.abs(difference(change) || 0);
  return typeof change.noise !== 'number' || !size ? '' : size > change.noise ? 'beyond' : 'within';
}

/**
 * @template T
 * @param {T[]} rows
 * @param {(row: T) => Change} of
 * @returns {import('../table.js').TableColumn<T>[]}
 */
function changeColumns(rows, of) {
  const tone = (/** @type {T} */ row) => {
    const size = noiseWord(of(row)) === 'within' ? 0 : difference(of(row));
    return !size ? 'faint' : size > 0 ? 'more' : 'less';
  };
  /** @type {import('../table.js').TableColumn<T>[]} */
  const columns = [
    { heading: 'old', value: (it) => of(it).old, text: (it) => inUnit(of(it).old, of(it).unit) },
    { heading: 'new', value: (it) => of(it).new, text: (it) => inUnit(of(it).new, of(it).unit) },
    {
      heading: 'change',
      value: (it) => difference(of(it)),
      text: (it) => signed(difference(of(it)), full(difference(of(it)))),
      tone,
    },
    { heading: '%', value: (it) => growth(of(it)), text: (it) => growthText(of(it)), tone },
  ];
  if (rows.some((it) => noiseWord(of(it))))
    columns.push({ heading: 'noise', kind: 'text', value: (it) => noiseWord(of(it)) });
  return columns;
}

/** @type {(table: DiffTable, index: number) => (row: DiffRow) => Change} */
function changeIn(table, index) {
  const { unit } = Object.values(table.columns)[index];
  return ([, , , { [index]: [old, now, noise] }]) => ({ old, new: now, noise, unit });
}

/** @type {(rows: DiffRow[], of: (row: DiffRow) => Change) => DiffRow[]} */
function largestFirst(rows, of) {
  const size = (/** @type {DiffRow} */ row) => Math.abs(difference(of(row)) || 0);
  return rows.slice().sort((a, b) => size(b) - size(a));
}

/** @type {(name: string, rows: DiffRow[], of: (row: DiffRow) => Change) => Child} */
function changeChart(name, rows, of) {
  const shown = rows.slice(0, CHARTED_ROWS).filter((row) => difference(of(row)));
  const sizes = shown.map((row) => difference(of(row)) || 0);
  return shown.length > 0 && chart({
    label: `The largest changes in ${name}`,
    height: shown.length * BAR_HEIGHT + 60,
    stops: shown.length,
    describe: (stop) => `${shown[stop][0]}: ${signed(sizes[stop], full(sizes[stop]))}`,
    config: {
      type: 'bar',
      data: {
        labels: shown.map((row) => clipped(row[0], 48)),
        datasets: [{
          data: sizes,
          backgroundColor: sizes.map((it) => colour(it > 0 ? 'tone-1' : 'tone-0')),
        }],
      },
      options: {
        indexAxis: 'y',
        plugins: { legend: { display: false } },
        scales: {
          x: axis(`change in ${name}`),
          y: { grid: { display: false }, ticks: { autoSkip: false } },
        },
      },
    },
  });
}

/** @type {(data: DiffData, table: DiffTable, module?: number) => Child[]} */
export function diffTable({ tables }, table, module = -1) {
  const modules = tables.find((it) => it.by === 'module');
  const [within] = modules && modules.rows[module] || [];
  const drills = table === modules && tables.some((it) => it.by === 'function');
  const names = Object.keys(table.columns);
  const holder = el('div');
  const show = (/** @type {number} */ index) => {
    const of = changeIn(table, index);
    const rows = largestFirst(table.rows.filter((row) => !within || row[1] === within), of);
    const [old, ...changes] = changeColumns(rows, of);
    const provenance = table.columns[names[index]];
    destroyCharts(holder);
    fill(holder, changeChart(names[index], rows, of), dataTable({
      label: `${titleOf(table.by)}: ${names[index]}`,
      rows,
      leftOut: table.leftOut,
      href: (row) => drills && `#function/${table.rows.indexOf(row)}`,
      columns: [
        { heading: table.by, kind: 'name', value: (row) => row[0] },
        ...rows.some((row) => row[1])
          ? [{ heading: 'module', kind: 'text', value: (/** @type {DiffRow} */ row) => row[1] }]
          : [],
        { ...old, provenance },
        ...changes,
        {
          heading: 'status',
          kind: 'text',
          value: (row) => provenance.comparable ? row[2] : 'not comparable',
        },
      ],
    }));
  };
  show(0);
  return [
    heading(titleOf(table.by) + (within ? ` in ${within}` : '')),
    card('', el('div', { class: 'toolbar' }, chooser('Compare', names, 0, show)), holder),
  ];
}

/** @param {import('../data.js').Judgement[]} gate */
function gateCard(gate) {
  return gate.length > 0 && card('Gate', dataTable({
    label: 'Gate',
    rows: gate,
    isPlain: true,
    columns: [
      { heading: 'limit', kind: 'name', value: (it) => it.limit },
      { heading: 'fails', kind: 'text', value: (it) => it.fails },
      {
        heading: 'verdict',
        kind: 'text wraps',
        value: (it) => it.verdict + (it.reason ? `: ${it.reason}` : ''),
        tone: (it) => it.verdict === 'passed' ? 'passed' : 'failed',
      },
      ...changeColumns(gate, (it) => it),
    ],
  }));
}

/** @type {(name: string, change: Change) => string} */
function headline(name, change) {
  const [old, now] = [change.old, change.new].map((it) => inUnit(it, change.unit));
  const unit = change.unit === 'seconds' ? ' s' : '';
  const noise = noiseWord(change) && `${noiseWord(change)} the noise`;
  return difference(change)
    ? [`${name}: ${old} to ${now}${unit}`, growthText(change), noise].filter(Boolean).join(', ')
    : `${name}: ${old}${unit}, unchanged`;
}

/** @param {DiffData} data */
export function diffSummary({ diff, verdict, commands, tables }) {
  const [table] = tables;
  const names = table ? Object.keys(table.columns) : [];
  const rank = (/** @type {string} */ name) => [...names, name].indexOf(name);
  const totals = [diff.totals, diff.metrics, diff.events].flatMap((it) => Object.entries(it))
    .filter(([, it]) => it.old !== null || it.new !== null)
    .sort(([a], [b]) => rank(a) - rank(b));
  const first = totals.find(([, it]) => difference(it) !== null);
  const largest = table && changeChart(names[0], table.rows, changeIn(table, 0));
  return [
    heading(first ? headline(...first) : 'These results have no value in common',
      ...[diff.old, diff.new].map((side, index) => facts([
        [index ? 'New' : 'Old', el('code', {}, `${side.measurement}: ${commands[index]}`)],
        ['File', side.file],
        ['Mean of', side.runs > 1 && `${side.runs} runs`],
      ]))),
    verdict && el('div', { class: `finding ${diff.passed ? 'success' : 'error'}` },
      el('p', {}, el('b', {}, verdict))),
    ...findingsList(diff.findings),
    gateCard(diff.gate),
    largest && card(`${titleOf(table.by)} that changed most`, largest,
      el('a', { class: 'all', href: `#${table.by}` }, 'All rows')),
    card('Totals', dataTable({
      label: 'Totals',
      rows: totals,
      columns: [
        { heading: 'name', kind: 'name', value: ([name]) => name },
        ...changeColumns(totals, ([, it]) => it),
        {
          heading: 'source',
          kind: 'text',
          value: ([, it]) => [it.source, !it.comparable && 'not comparable', noteOf(it)]
            .filter(Boolean).join(', '),
        },
      ],
    })),
  ];
}
