// Numbers as the text report writes them.

/** @typedef {import('./data.js').Value} Value */

const GROUPED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @type {(value: Value) => string} 1.23M */
export function short(value) {
  if (value === null || Math.abs(value) < 9999.5) return full(value);
  let prefix = 0;
  for (; Math.abs(value) >= 999.5 && prefix < 6; prefix++) value /= 1000;
  const size = Math.abs(value);
  return value.toFixed(Number(size < 99.95) + Number(size < 9.995)) + ' kMGTPE'[prefix];
}

/** @type {(value: Value) => string} 1,234,567, or else three significant digits. */
export function full(value) {
  if (value === null) return '–';
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return short(value); // its last digits are lost
  const isWhole = Number.isInteger(value) || Math.abs(value) >= 99.95;
  return isWhole ? GROUPED.format(value) : value.toPrecision(3);
}

/** @type {(value: Value) => string} It reads as 0% or 100% only if it is. */
export function percent(value) {
  if (value === null || !Number.isFinite(value)) return '–';
  if (value > 0 && value < 0.05) return '<0.1%';
  if (value >= 99.95 && value < 100) return '>99.9%';
  return `${value.toFixed(value === 0 || value === 100 ? 0 : 1)}%`;
}

/** @type {(value: Value, unit: string | null | undefined, isShort?: boolean) => string} */
export function inUnit(value, unit, isShort = false) {
  if (unit === '%') return percent(value);
  return isShort || (unit || '').endsWith('/s') ? short(value) : full(value);
}

/** @type {(value: Value, unit: string | null | undefined, isShort?: boolean) => string} */
export function withUnit(value, unit, isShort = false) {
  return inUnit(value, unit, isShort) + (unit && unit !== '%' && value !== null ? ` ${unit}` : '');
}

/** @type {(part: Value, whole: Value) => Value} In percent. */
export function shareOf(part, whole) {
  return part === null || !whole ? null : part / whole * 100;
}

/** @type {(value: number) => string} For an axis: 2.5G, 0.01. */
export function tick(value) {
  const text = Math.abs(value) >= 1e4 ? short(value) : String(Number(value.toPrecision(6)));
  return text.replace(/(\.\d*?)0+(?=[kMGTPE])/, '$1').replace(/\.(?=\D)/, '');
}

/** @type {(count: number, noun: string) => string} */
export function counted(count, noun) {
  return `${full(count)} ${noun}${count === 1 ? '' : 's'}`;
}
