// The columns that tables of a result have in common.
import { inUnit, percent, shareOf } from './numbers.js';

/**
 * @typedef {import('./data.js').Column} Column
 * @typedef {import('./data.js').Value} Value
 */
/**
 * @template T
 * @typedef {import('./table.js').TableColumn<T>} TableColumn
 */

const MAX_IN_FULL = 4;

/** @type {<T>(heading: string, share: (row: T) => Value) => TableColumn<T>} */
export function shareColumn(heading, share) {
  return { heading, value: share, text: (row) => percent(share(row)), bar: share };
}

/** @type {<T>(heading: string, value: (row: T) => Value, unit?: string) => TableColumn<T>} */
export function numberColumn(heading, value, unit = '') {
  return { heading, value, text: (row) => inUnit(value(row), unit) };
}

/**
 * The first has its share of `whole` beside it. A row without values has empty cells.
 * @template T
 * @param {Column[]} columns
 * @param {(row: T) => Value[]} valuesOf
 * @returns {TableColumn<T>[]}
 */
export function valueColumns(columns, valuesOf, whole = columns[0].total) {
  /** @type {<R>(of: (values: Value[]) => R, otherwise: R) => (row: T) => R} */
  const from = (of, otherwise) => (row) => valuesOf(row).length ? of(valuesOf(row)) : otherwise;
  const [first, ...others] = columns.map((column, index) => {
    const isShort = index > 0 && columns.length > MAX_IN_FULL;
    return {
      heading: column.heading,
      summary: [column.name, column.summary, column.unit].filter(Boolean).join(' · '),
      provenance: column,
      value: from((values) => values[index], null),
      text: from((values) => inUnit(values[index], column.unit, isShort), ''),
      tip: from((values) => isShort ? inUnit(values[index], column.unit) : '', ''),
    };
  });
  const share = {
    ...shareColumn('share', from(([value]) => shareOf(value, whole), null)),
    text: from(([value]) => percent(shareOf(value, whole)), ''),
  };
  return whole ? [first, share, ...others] : [first, ...others];
}
