// The top-down bar; without counters for it, what the models say instead.
import { figureOf } from '../data.js';
import { card, el, remark } from '../dom.js';
import { percent } from '../numbers.js';
import { noteOf, Notes } from '../provenance.js';
import { partsOf, stackedBar } from './figures.js';

/** @typedef {import('../data.js').ReportData} ReportData */

// Each is topdown.NAME_percent, with its words and its tone.
const FIRST_LEVEL = [
  ['retiring', 'Retiring', 'tone-2'],
  ['bad_speculation', 'Bad speculation', 'tone-3'],
  ['frontend', 'Front-end bound', 'tone-4'],
  ['backend', 'Back-end bound', 'tone-0'],
  ['smt', 'The other hyperthread', 'tone-7'],
];
const SECOND_LEVEL = [
  ['light', 'light operations', 'tone-2'],
  ['heavy', 'heavy operations', 'tone-2 pale'],
  ['mispredicts', 'mispredictions', 'tone-3'],
  ['clears', 'machine clears', 'tone-3 pale'],
  ['fetch_latency', 'fetch latency', 'tone-4'],
  ['fetch_bandwidth', 'fetch bandwidth', 'tone-4 pale'],
  ['memory', 'memory', 'tone-0'],
  ['core', 'core', 'tone-0 pale'],
];
const BOUNDS = ['cycles', 'dcache', 'icache', 'dtlb', 'itlb', 'branch'].map((it) => `bound.${it}`);
const TOLERANCE = 2; // percent of the slots

/** @type {(data: ReportData, level: string[][]) => import('./figures.js').Part[]} */
function partsOfLevel(data, level) {
  return level.flatMap(([key, name, tone]) => {
    const figure = figureOf(data, `topdown.${key}_percent`);
    return figure && figure.value !== null ? [{ name, tone, share: figure.value }] : [];
  });
}

/** @param {ReportData} data */
export function topdownCard(data) {
  const notes = new Notes();
  const [first, second] = [FIRST_LEVEL, SECOND_LEVEL].map((it) => partsOfLevel(data, it));
  const figures = FIRST_LEVEL.flatMap(([key]) => figureOf(data, `topdown.${key}_percent`) || []);
  const measured = figures.find((it) => it.value !== null);
  if (measured) {
    const sum = first.reduce((total, it) => total + it.share, 0);
    return card('Top-down', el('h3', {}, 'shares of all issue slots ', notes.badge(measured)),
      stackedBar(first, true), second.length > 0 && stackedBar(second),
      Math.abs(sum - 100) > TOLERANCE && remark(`These add up to ${percent(sum)} of the slots.`),
      notes.element);
  }
  const bounds = partsOf(data, BOUNDS);
  const whole = figureOf(data, BOUNDS[0]);
  return whole && bounds.length > 0 && card('Where cycles can be lost',
    el('h3', {}, 'shares of the upper bound for misses, not of the run ', notes.badge(whole)),
    stackedBar(bounds, true),
    figures.length > 0 && remark(`Top-down is unavailable: ${noteOf(figures[0])}.`), notes.element);
}
