// Totals and metrics, in the sections that the measurement defines.
import { figureOf, tableOf } from '../data.js';
import { card, el } from '../dom.js';
import { inUnit, percent, shareOf, short } from '../numbers.js';
import { noteOf, Notes } from '../provenance.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {import('../data.js').Figure} Figure
 * @typedef {import('../data.js').Section} Section
 * @typedef {{name: string, share: number, tone: string, tip?: string}} Part
 */

const TONES = 8;
const MIN_LABELLED_SHARE = 9;

/** @type {(parts: Part[], isLarge?: boolean) => HTMLElement} One bar, and its legend. */
export function stackedBar(parts, isLarge = false) {
  const segments = parts.map(({ name, share, tone }) => {
    const segment = el('span', { class: tone, title: `${name} ${percent(share)}` },
      isLarge && share >= MIN_LABELLED_SHARE && percent(share));
    segment.style.width = `${share}%`;
    return segment;
  });
  return el('div', { class: isLarge ? 'parts large' : 'parts' },
    el('div', { class: 'stacked', 'aria-hidden': 'true' }, segments),
    el('ul', { class: 'legend' }, parts.map(({ name, share, tone, tip }) =>
      el('li', { title: tip }, el('i', { class: tone }), `${name} `,
        el('b', {}, percent(share))))));
}

/** @type {(data: ReportData, names: string[]) => Part[]} The first name is the whole. */
export function partsOf(data, [wholeName, ...names]) {
  const whole = figureOf(data, wholeName);
  return names.flatMap((name) => {
    const figure = figureOf(data, name);
    const share = figure && whole && shareOf(figure.value, whole.value);
    return figure && share ? [{
      name: name.slice(name.lastIndexOf('.') + 1),
      share,
      tip: `${name}: ${inUnit(figure.value, figure.unit)} (${figure.source})`,
    }] : [];
  }).sort((a, b) => b.share - a.share)
    .map((part, index) => ({ ...part, tone: `tone-${index % TONES}` }));
}

/** @type {(data: ReportData, name: string, figure: Figure, notes: Notes) => HTMLElement} */
function figureLine(data, name, figure, notes) {
  const { value, unit, mean, confidence_95: interval } = figure;
  const bound = !value ? '' : figure.lower_bound ? '≥ ' : figure.upper_bound ? '≤ ' : '';
  const hasRepeats = mean !== undefined && !tableOf(data, 'rank');
  const meaning = data.meanings[name];
  return el('tr', {},
    el('th', { scope: 'row', title: typeof meaning === 'string' && meaning }, name),
    el('td', { class: 'number' }, el('b', {}, bound + inUnit(value, unit)),
      value !== null && unit !== '%' && unit && el('span', { class: 'faint' }, ` ${unit}`),
      hasRepeats && interval && el('small', { title: '95% interval of the mean' },
        `${inUnit(mean, unit, true)} ± ${short(interval[1] - mean)} a run`)),
    el('td', {}, notes.badge(figure)));
}

/** @type {(data: ReportData, figures: [string, Figure][], notes: Notes) => HTMLElement} */
function figureTable(data, figures, notes) {
  const [[, first]] = figures;
  const areAbsent = figures.length > 2 &&
    figures.every(([, it]) => it.value === null && noteOf(it) === noteOf(first));
  if (areAbsent) {
    return el('p', { class: 'faint' }, notes.badge(first), ' ',
      figures.map(([name]) => name).join(', '));
  }
  return el('table', { class: 'figures' }, el('tbody', {},
    figures.map(([name, figure]) => figureLine(data, name, figure, notes))));
}

/** @type {(data: ReportData, section: Section, notes: Notes) => import('../dom.js').Child[]} */
function sectionBody(data, { title, names, isParts, sentence }, notes) {
  if (sentence) {
    return [el('p', { class: 'sentence' }, el('b', {}, title),
      el('span', {}, `${sentence.text} `, notes.badge(sentence)))];
  }
  /** @type {[string, Figure][]} */
  const figures = names.flatMap((name) => {
    const figure = figureOf(data, name);
    return figure ? [[name, figure]] : [];
  });
  if (!isParts) return [figures.length > 0 && figureTable(data, figures, notes)];
  const parts = partsOf(data, names);
  const sources = new Map(figures.filter(([, it]) => it.value).map(([, it]) => [it.source, it]));
  return parts.length ? [
    el('h3', {}, `${names[0]}, ${title} `, Array.from(sources.values(), (it) => notes.badge(it))),
    stackedBar(parts),
  ] : [];
}

/** @type {(data: ReportData, title: string, figures: [string, Figure][]) => HTMLElement} */
function figureCard(data, title, figures) {
  const notes = new Notes();
  return card(title, figureTable(data, figures, notes), notes.element);
}

/** Parts go with the section before them, and sentences with each other. */
export function figureCards(/** @type {ReportData} */ data) {
  /** @type {Section[][]} */
  const groups = [];
  for (const section of data.sections) {
    const last = groups[groups.length - 1];
    if (last && (section.isParts || section.sentence && last[0].sentence)) last.push(section);
    else groups.push([section]);
  }
  const cards = groups.map((group) => {
    const notes = new Notes();
    return card(group[0].sentence ? 'At a glance' : group[0].title || 'Totals',
      group.flatMap((section) => sectionBody(data, section, notes)), notes.element);
  });
  const { events } = data.report;
  if (events.length) cards.push(figureCard(data, 'Events', events.map((it) => [it.name, it])));
  return cards;
}

/** Those that have no line in a section. */
export function otherFigures(/** @type {ReportData} */ data) {
  const shown = new Set(data.sections.flatMap((it) => it.isParts || it.sentence ? [] : it.names));
  const { totals, metrics } = data.report;
  const others = [...Object.entries(totals), ...Object.entries(metrics)]
    .filter(([name]) => !shown.has(name));
  return others.length > 0 && el('details', {},
    el('summary', {}, `Other values (${others.length})`), figureCard(data, '', others));
}
