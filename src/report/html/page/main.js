// Chooses the views that the data has something for.
import { tableOf } from './data.js';
import { byId } from './dom.js';
import { start, titleOf } from './shell.js';
import { diffSummary, diffTable } from './views/diff.js';
import { flameView, stacksOf } from './views/flame.js';
import { functionView } from './views/function.js';
import { ranksView } from './views/ranks.js';
import { hasRoofline, rooflineView } from './views/roofline.js';
import { rowView, tableView } from './views/rows.js';
import { summaryView } from './views/summary.js';
import { traceView } from './views/trace.js';
import { waitsView } from './views/waits.js';

/**
 * @typedef {import('./data.js').ReportData} ReportData
 * @typedef {import('./shell.js').View} View
 */

/** @type {(data: ReportData, table: import('./data.js').Table) => View} */
function viewOfTable(data, table) {
  return {
    id: table.by,
    title: titleOf(table.by),
    render: (index, line) => {
      if (!table.rows[index]) return table.ranks ? ranksView(data, table) : tableView(data, table);
      if (table.by === 'function') return functionView(data, table, index, line);
      return rowView(data, table, table.rows[index]);
    },
  };
}

/** @param {ReportData} data */
function showReport(data) {
  const { timeline, choices } = data;
  const stacks = stacksOf(data);
  const intervals = tableOf(data, 'interval');
  /** @type {View[]} */
  const views = [{ id: 'summary', title: 'Summary', render: () => summaryView(data) }];
  if (timeline)
    views.push({ id: 'timeline', title: 'Timeline', render: () => waitsView(timeline) });
  else if (intervals)
    views.push({ id: 'timeline', title: 'Timeline', render: () => traceView(data, intervals) });
  if (hasRoofline(data))
    views.push({ id: 'roofline', title: 'Roofline', render: () => rooflineView(data) });
  if (stacks)
    views.push({ id: 'stack', title: 'Flame graph', render: (it) => flameView(data, stacks, it) });
  views.push(...data.tables.map((table) => viewOfTable(data, table)));
  start(data.report.measurement, data.command, views, choices.opensThere ? choices.by : 'summary');
}

/** @param {import('./data.js').DiffData} data */
function showDiff(data) {
  start('diff', data.commands[1], [
    { id: 'summary', title: 'Summary', render: () => diffSummary(data) },
    ...data.tables.map((table) => ({
      id: table.by,
      title: titleOf(table.by),
      render: (/** @type {number} */ module) => diffTable(data, table, module),
    })),
  ], 'summary');
}

const content = JSON.parse(String(byId('data').textContent));
if (content.diff) showDiff(content);
else showReport(content);
