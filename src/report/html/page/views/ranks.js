// How the ranks of a job differ.
import { axis, chart, colour, destroyCharts } from '../charts.js';
import { numberColumn } from '../columns.js';
import { nameOf } from '../data.js';
import { card, chooser, el, fill } from '../dom.js';
import { inUnit, withUnit } from '../numbers.js';
import { heading } from '../shell.js';
import { dataTable } from '../table.js';
import { wholeTable } from './rows.js';

/**
 * @typedef {import('../data.js').Table} Table
 * @typedef {import('../data.js').Ranks} Ranks
 */

/** @type {(table: Table, ranks: Ranks, index: number) => HTMLElement} */
function rankChart(table, { statistics, slowest }, index) {
  const { name, unit } = table.columns[index];
  const rows = table.rows.filter((row) => row[1]);
  return chart({
    label: `${name} of each rank`,
    height: 260,
    stops: rows.length,
    describe: (stop) => `rank ${nameOf(rows[stop])}: ${withUnit(rows[stop][3][index], unit)}`,
    config: {
      type: 'bar',
      data: {
        labels: rows.map(nameOf),
        datasets: [{
          type: 'line',
          label: 'mean',
          data: rows.map(() => statistics[name].mean),
          borderColor: colour('text'),
          borderDash: [5, 4],
          borderWidth: 1.5,
          pointRadius: 0,
        }, {
          label: name,
          data: rows.map((row) => row[3][index]),
          maxBarThickness: 64,
          backgroundColor: rows.map((row) =>
            colour(slowest && row[2][0] === slowest.rank ? 'tone-1' : 'tone-0')),
        }],
      },
      options: {
        interaction: { mode: 'index', intersect: false },
        plugins: { legend: { display: false } },
        scales: {
          x: { title: { display: true, text: 'rank' }, grid: { display: false } },
          y: axis(name, { beginAtZero: true }),
        },
      },
    },
  });
}

/** @type {(table: Table, ranks: Ranks) => HTMLElement} */
function spreadCard({ columns }, { statistics }) {
  const keys = /** @type {const} */ (['minimum', 'mean', 'maximum']);
  /** @type {import('../table.js').TableColumn<import('../data.js').Column>[]} */
  const ranges = keys.map((key) => ({
    heading: key,
    value: (it) => statistics[it.name][key],
    text: (it) => inUnit(statistics[it.name][key], it.unit, true),
  }));
  return card('Across ranks', dataTable({
    label: 'Across ranks',
    rows: columns,
    isPlain: true,
    columns: [
      { heading: 'name', kind: 'name', value: (it) => it.name },
      ...ranges,
      numberColumn('imbalance', (it) => statistics[it.name].imbalance_percent, '%'),
    ],
  }));
}

/** @type {(slowest: NonNullable<Ranks['slowest']>) => HTMLElement} */
function excessCard({ rank, functions }) {
  return card(`Where rank ${rank} has more`, dataTable({
    label: 'Excess',
    rows: functions,
    isPlain: true,
    columns: [
      { heading: 'function', kind: 'name', value: (it) => it.function },
      numberColumn('excess', (it) => it.value - it.others),
      numberColumn('this rank', (it) => it.value),
      numberColumn('the others', (it) => it.others),
    ],
  }));
}

/** @type {(data: import('../data.js').ReportData, table: Table) => import('../dom.js').Child[]} */
export function ranksView(data, table) {
  const ranks = /** @type {Ranks} */ (table.ranks);
  const { slowest } = ranks;
  const holder = el('div', {}, rankChart(table, ranks, 0));
  const show = (/** @type {number} */ index) => {
    destroyCharts(holder);
    fill(holder, rankChart(table, ranks, index));
  };
  return [
    heading('Ranks', slowest && el('p', {},
      `The slowest is rank ${slowest.rank}, by ${slowest.by}`,
      slowest.without_mpi && ' outside MPI',
      `: ${inUnit(slowest.value, null, true)}, against a mean of `,
      `${inUnit(slowest.others, null, true)} in the others.`)),
    card('', el('div', { class: 'toolbar' },
      chooser('Show', table.columns.map((it) => it.name), 0, show)), holder),
    el('div', { class: 'pair' }, spreadCard(table, ranks),
      slowest && slowest.functions.length > 0 && excessCard(slowest)),
    wholeTable(data, table),
  ];
}
