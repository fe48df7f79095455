// The flame graph, root first. A result without stacks has one of modules and their functions.
import { nameOf, tableOf } from '../data.js';
import {
  button, card, chooser, el, fill, onKeys, remark, searchBox, withoutTemplates,
} from '../dom.js';
import { percent, shareOf, withUnit } from '../numbers.js';
import { Notes } from '../provenance.js';
import { heading } from '../shell.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {import('../data.js').Stacks} Stacks
 */

const MIN_WIDTH = 0.15; // percent of the graph's
const MIN_NAMED_WIDTH = 1.5;
const MAX_DRAWN = 12000;
const TONES = [0, 1, 2, 4, 5, 3, 6].map((it) => `tone-${it}`);
const SHADES = 4;

/** @type {(data: ReportData) => Stacks | undefined} */
export function stacksOf(data) {
  const functions = tableOf(data, 'function');
  if (data.stacks || !functions) return data.stacks;
  const columns = functions.columns.filter((it) => it.additive);
  const indexes = columns.map((it) => functions.columns.indexOf(it));
  /** @type {Stacks} */
  const stacks = { frames: [], steps: [], columns, leastShare: 0 };
  /** @type {(caller: number, step: import('../data.js').Step, own?: number[]) => number} */
  const add = (caller, step, own = columns.map(() => 0)) =>
    stacks.frames.push([caller, stacks.steps.push(step) - 1, own.slice(), own]) - 1;
  add(-1, ['all', null, -1]);
  const modules = new Map();
  for (const row of functions.rows) {
    const module = String(row[2][1] || nameOf(row));
    if (!modules.has(row[1])) modules.set(row[1], add(0, [module, module, -1]));
    const own = indexes.map((index) => Math.max(0, row[3][index] || 0));
    add(modules.get(row[1]), [nameOf(row), module, row[0]], own);
    for (const frame of [0, modules.get(row[1])])
      own.forEach((value, index) => stacks.frames[frame][2][index] += value);
  }
  return columns.length ? stacks : undefined;
}

/** @type {(stacks: Stacks, column: number) => Map<string | null, string>} Largest module first. */
function tonesOf({ frames, steps }, column) {
  const sums = new Map();
  for (const [, step, , own] of frames)
    sums.set(steps[step][1], (sums.get(steps[step][1]) || 0) + own[column]);
  sums.delete(null);
  return new Map(Array.from(sums).sort((a, b) => b[1] - a[1])
    .map(([module], index) => [module, TONES[index % TONES.length]]));
}

class FlameGraph {
  /** @param {Stacks} stacks */
  constructor(stacks) {
    this.stacks = stacks;
    this.column = Math.max(0, stacks.frames[0][2].findIndex((value) => value > 0));
    this.root = this.selected = 0;
    /** @type {boolean[]} By step. */
    this.matches = [];
    /** @type {Map<number, HTMLElement>} */
    this.boxes = new Map();
    /** @type {HTMLElement[]} */
    this.levels = [];
    /** @type {number[][]} */
    this.callees = stacks.frames.map(() => []);
    stacks.frames.forEach(([caller], frame) => frame && this.callees[caller].push(frame));
    this.tones = tonesOf(stacks, this.column);
    this.graph = el('div', { class: 'flame', tabindex: '0', role: 'group',
      'aria-label': 'Flame graph: arrows move, Enter zooms in, Escape zooms out' });
    this.details = el('div', { class: 'flame-details', role: 'status' });
    this.source = el('div');
    this.found = el('span', { class: 'faint count', role: 'status' });
    this.listen();
  }

  listen() {
    const frameAt = (/** @type {Event} */ { target }) =>
      Number(/** @type {HTMLElement} */ (target).dataset.frame || this.selected);
    this.graph.addEventListener('click', (event) => this.zoom(frameAt(event)));
    this.graph.addEventListener('mouseover', (event) => this.describe(frameAt(event)));
    this.graph.addEventListener('mouseleave', () => this.describe(this.selected));
    onKeys(this.graph, {
      ArrowUp: () => this.moveTo(this.stacks.frames[this.selected][0]),
      ArrowDown: () => this.moveTo(this.callees[this.selected].find((it) => this.boxes.has(it))),
      ArrowLeft: () => this.moveTo(this.neighbour(-1)),
      ArrowRight: () => this.moveTo(this.neighbour(1)),
      Enter: () => this.zoom(this.selected),
      Escape: () => this.zoom(0),
    });
  }

  /** @param {number} frame */
  size(frame) {
    return this.stacks.frames[frame][2][this.column];
  }

  /** Boxes are made level by level, from the left. */
  neighbour(/** @type {number} */ step) {
    const frames = Array.from(this.boxes.keys());
    const other = frames[frames.indexOf(this.selected) + step];
    const [a, b] = [this.selected, other].map((it) => this.boxes.get(it));
    return a && b && a.parentNode === b.parentNode ? other : undefined;
  }

  /** @param {number | undefined} frame */
  moveTo(frame = -1) {
    const box = this.boxes.get(frame);
    if (!box) return;
    this.select(frame);
    box.scrollIntoView({ block: 'nearest' });
  }

  /** @param {number} frame */
  select(frame) {
    for (const it of [this.selected, frame]) {
      const box = this.boxes.get(it);
      if (box) box.classList.toggle('selected', it === frame);
    }
    this.describe(this.selected = frame);
  }

  /** @param {number} frame */
  describe(frame) {
    const [, step, , own] = this.stacks.frames[frame];
    const [name, module, link] = this.stacks.steps[step];
    const amount = (/** @type {number} */ value) =>
      `${withUnit(value, this.stacks.columns[this.column].unit)} (${
        percent(shareOf(value, this.size(0)))})`;
    fill(this.details,
      el('b', { title: name }, link < 0 ? name : el('a', { href: `#function/${link}` }, name)),
      el('span', { class: 'faint' }, module),
      el('span', { class: 'amounts' }, `${amount(this.size(frame))}, itself ${
        amount(own[this.column])}`));
  }

  /** @type {(frame: number, depth: number, left: number, width: number) => HTMLElement} */
  addBox(frame, depth, left, width) {
    const step = this.stacks.frames[frame][1];
    const [name, module] = this.stacks.steps[step];
    const box = el('span', { class: this.tones.get(module) || 'tone-7', 'data-frame': `${frame}` },
      width >= MIN_NAMED_WIDTH && withoutTemplates(name));
    box.style.setProperty('--shade', `${step % SHADES}`);
    box.classList.toggle('match', Boolean(this.matches[step]));
    Object.assign(box.style, { left: `${left}%`, width: `${width}%` });
    if (depth === this.levels.length) this.levels.push(el('div'));
    this.levels[depth].append(box);
    this.boxes.set(frame, box);
    return box;
  }

  /** @param {number} root */
  zoom(root) {
    const { frames } = this.stacks;
    this.root = root;
    this.boxes.clear();
    this.levels = [];
    const callers = [];
    for (let frame = frames[root][0]; frame >= 0; frame = frames[frame][0]) callers.push(frame);
    callers.reverse().forEach((it, depth) => this.addBox(it, depth, 0, 100).classList.add('above'));
    const queue = [{ frame: root, depth: callers.length, left: 0, width: 100 }];
    for (const { frame, depth, left, width } of queue) {
      this.addBox(frame, depth, left, width);
      let start = left;
      for (const callee of this.callees[frame].sort((a, b) => this.size(b) - this.size(a))) {
        const part = 100 * this.size(callee) / this.size(root);
        if (!(part >= MIN_WIDTH) || queue.length >= MAX_DRAWN) break;
        queue.push({ frame: callee, depth: depth + 1, left: start, width: part });
        start += part;
      }
    }
    fill(this.graph, this.levels);
    this.select(root);
  }

  /** A frame within another that matches is counted once. */
  tellMatches() {
    const isWithin = [false];
    let sum = 0;
    this.stacks.frames.forEach(([caller, step], frame) => {
      if (this.matches[step] && !isWithin[caller]) sum += this.size(frame);
      isWithin[frame] = this.matches[step] || isWithin[caller];
    });
    fill(this.found, this.matches.length > 0 && `${percent(shareOf(sum, this.size(0)))} matches`);
    this.graph.classList.toggle('searched', this.matches.length > 0);
  }

  /** @param {number} column */
  show(column, root = 0) {
    const notes = new Notes();
    const shown = this.stacks.columns[this.column = column];
    fill(this.source, remark(`Widths are ${shown.name} `, notes.badge(shown)), notes.element);
    this.tellMatches();
    this.zoom(root);
  }

  /** @param {string} text */
  search(text) {
    const wanted = text.trim().toLowerCase();
    this.matches = wanted ? this.stacks.steps.map(([it]) => it.toLowerCase().includes(wanted)) : [];
    this.show(this.column, this.root);
  }
}

/** @type {(data: ReportData, stacks: Stacks, marked?: number) => import('../dom.js').Child[]} */
export function flameView(data, stacks, marked) {
  const flame = new FlameGraph(stacks);
  const step = stacks.steps.find((it) => it[2] === marked);
  const search = searchBox('Search frames', step ? step[0] : '', (text) => flame.search(text));
  onKeys(search, { Enter: () => flame.graph.focus(), ArrowDown: () => flame.graph.focus() });
  if (step) flame.matches = stacks.steps.map((it) => it[2] === marked);
  flame.show(flame.column);
  return [
    heading('Flame graph', !data.stacks && remark(
      'This result has no whole stacks, so functions stand under their modules. ',
      el('code', {}, 'assay profile'), ' and ', el('code', {}, 'assay calls --paths'),
      ' record stacks.')),
    card('',
      el('div', { class: 'toolbar' }, search,
        chooser('Width', stacks.columns.map((it) => it.name), flame.column, (it) => flame.show(it)),
        button('Zoom out', () => flame.zoom(0)), flame.found),
      flame.details, el('div', { class: 'scroller' }, flame.graph), flame.source,
      stacks.leastShare > 0 &&
        remark(`Frames below ${(100 * stacks.leastShare).toPrecision(1)}% are left out.`)),
  ];
}
