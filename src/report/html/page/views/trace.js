// A chart over time for each column of the table by interval.
import { axis, chart, colour } from '../charts.js';
import { card, el, facts } from '../dom.js';
import { inUnit, tick, withUnit } from '../numbers.js';
import { Notes } from '../provenance.js';
import { heading } from '../shell.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {import('../data.js').Table} Table
 * @typedef {import('../data.js').Value} Value
 */

const TONES = 6;
const AXIS_WIDTH = 56; // the same for all, so that their times line up

/** @type {(end: number) => object} */
export const timeAxis = (end) => axis('seconds', { min: 0, max: end });

/** @type {(title: string, options?: object) => object} */
export function alignedAxis(title, options = {}) {
  const afterFit = (/** @type {{width: number}} */ scale) => scale.width = AXIS_WIDTH;
  return axis(title, { beginAtZero: true, afterFit, ...options });
}

/** @type {(starts: number[], values: Value[], end: number, tone: string) => object} */
export function steps(starts, values, end, tone) {
  const data = starts.map((x, index) => ({ x, y: values[index] }));
  return {
    data: [...data, { x: end, y: values[values.length - 1] }],
    stepped: 'before',
    borderColor: colour(tone),
    borderWidth: 1.5,
    pointRadius: 0,
  };
}

/** @type {(data: ReportData, table: Table, index: number) => HTMLElement} */
function seriesCard(data, table, index) {
  const column = table.columns[index];
  const rows = table.rows.filter((row) => row[1]);
  const starts = rows.map((row) => Number(row[2][0]));
  const end = starts[starts.length - 1] + Number(rows[rows.length - 1][2][1]);
  const tone = `tone-${index % TONES}`;
  const describe = (/** @type {number} */ stop) =>
    `${tick(starts[stop])} s: ${withUnit(rows[stop][3][index], column.unit)}`;
  const statistics = Object.entries((data.report.statistics || {})[column.name] || {})
    .filter(([name]) => ['mean', 'deviation', 'minimum', 'maximum'].includes(name));
  const notes = new Notes();
  return card('',
    el('div', { class: 'toolbar' },
      el('h2', { title: column.summary }, `${column.name} `, notes.badge(column)),
      facts(statistics.map(([name, value]) => [name, inUnit(value, column.unit, true)]))),
    chart({
      label: `${column.name} over time`,
      height: 150,
      stops: rows.length,
      describe,
      config: {
        type: 'line',
        data: {
          datasets: [{
            ...steps(starts, rows.map((row) => row[3][index]), end, tone),
            fill: 'origin',
            backgroundColor: `${colour(tone)}30`,
          }],
        },
        options: {
          interaction: { mode: 'index', intersect: false },
          scales: { x: timeAxis(end), y: alignedAxis('') },
          plugins: {
            legend: { display: false },
            tooltip: {
              callbacks: {
                title: () => '',
                label: (/** @type {any} */ it) => describe(Math.min(it.dataIndex, rows.length - 1)),
              },
            },
          },
        },
      },
    }),
    notes.element);
}

/** @type {(data: ReportData, table: Table) => HTMLElement[]} */
export function traceView(data, table) {
  return [heading('Timeline'), ...table.columns.map((_, index) => seriesCard(data, table, index))];
}
