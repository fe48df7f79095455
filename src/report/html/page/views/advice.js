// What to change, with links to the code and the data that it is about.
import { nameOf, tableOf } from '../data.js';
import { el, facts } from '../dom.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {import('../data.js').Row} Row
 */

/** @type {(data: ReportData, by: string, test: (row: Row) => boolean) => string | false} */
function addressOfRow(data, by, test) {
  const table = tableOf(data, by);
  const index = table ? table.rows.findIndex(test) : -1;
  return index >= 0 && `#${by}/${index}`;
}

/** @type {(data: ReportData, place: import('../data.js').Place) => HTMLElement | false} */
function placeLinks(data, place) {
  const holder = place.inlined_in || place.function;
  const code = addressOfRow(data, 'function', (row) => row[2][1] === place.module &&
    (nameOf(row) === holder || nameOf(row).startsWith(`${holder}(`)));
  const line = place.file ? ` at ${place.file.replace(/.*\//, '')}:${place.line_number}` : '';
  const object = addressOfRow(data, 'data', (row) => nameOf(row) === place.data);
  return Boolean(place.function || place.data) && el('code', {},
    place.function &&
      el('a', { href: code && `${code}/${place.line_number || 0}` }, place.function + line),
    place.function && place.data && ', on ',
    place.data && el('a', { href: object }, place.data));
}

/** @param {ReportData} data */
export function adviceList(data) {
  return (data.report.advice || []).map((it) => el('div', { class: 'finding advice' },
    el('strong', {}, 'advice'),
    el('div', {},
      el('p', {}, el('b', {}, it.title), it.gain_percent !== null &&
        el('span', { class: 'faint' }, ` may save about ${it.gain_percent.toFixed(0)}%`)),
      facts([
        ['Where', placeLinks(data, it.place)],
        ['Evidence', it.evidence],
        ['Try', it.change],
        ['Confirm', it.confirm && el('code', {}, it.confirm)],
        ['Expect', it.expect],
      ]))));
}
