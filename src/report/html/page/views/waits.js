// What threads did over time: all of them together, and each in a lane.
import { chart, clipped, colour } from '../charts.js';
import { card, remark } from '../dom.js';
import { counted, percent, shareOf, tick } from '../numbers.js';
import { heading } from '../shell.js';
import { alignedAxis, steps, timeAxis } from './trace.js';

/**
 * @typedef {import('../data.js').Timeline} Timeline
 * @typedef {number[][]} Slots For each interval, the seconds in each of STATES.
 * @typedef {{name: string, slots: Slots, activity: number}} Lane
 * @typedef {{lane: number, state: number, x: number[], y: string, seconds: number[]}} Stretch
 */

const STATES = [
  ['running', 'tone-2'], ['waiting for a CPU', 'tone-1'], ['blocked on a lock', 'tone-3'],
  ['blocked otherwise', 'idle'],
];
const MAX_LANES = 48;
const LANE_HEIGHT = 22;
const NAME_WIDTH = 170;

const sum = (/** @type {number[]} */ values) => values.reduce((a, b) => a + b, 0);

/** @type {(to: number[], values: number[]) => void} */
const addTo = (to, values) => values.forEach((value, index) => to[index] += value);

const afterFit = (/** @type {{width: number}} */ scale) => scale.width = NAME_WIDTH;

/** Merged runs can have intervals of several lengths; the shorter ones divide the longest. */
function divide(/** @type {Timeline} */ { cells, threads }) {
  const length = cells.reduce((most, cell) => Math.max(most, cell[2]), 1);
  const count = cells.reduce((most, cell) => Math.max(most, Math.floor(cell[1] / length) + 1), 0);
  const blank = () => Array.from({ length: count }, () => STATES.map(() => 0));
  const all = blank();
  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  for (const [thread, start, ownLength, [running, runnable, blocked, onLocks]] of cells) {
    const lane = lanes.get(thread) || { name: threads[thread], slots: blank(), activity: 0 };
    lanes.set(thread, lane);
    lane.activity += running + runnable + onLocks;
    // Samples can overshoot, but one thread is never more than one.
    const excess = Math.max(1, (running + runnable + blocked) * 1e9 / ownLength);
    const spent = [running, runnable, onLocks, blocked - onLocks].map((it) => it / excess);
    for (const slots of [all, lane.slots]) addTo(slots[Math.floor(start / length)], spent);
  }
  const ordered = Array.from(lanes).sort((a, b) => a[0] - b[0]).map(([, lane]) => lane);
  return { all, lanes: ordered, seconds: length / 1e9 };
}

/** @type {(slots: Slots, seconds: number) => HTMLElement} */
function totalChart(slots, seconds) {
  const starts = slots.map((_, index) => index * seconds);
  const end = slots.length * seconds;
  const datasets = STATES.map(([label, tone], state) => ({
    ...steps(starts, slots.map((slot) => slot[state] / seconds), end, tone),
    label,
    fill: state ? '-1' : 'origin',
    backgroundColor: colour(tone),
    borderWidth: 0,
  }));
  return chart({
    label: 'Threads in each state over time',
    height: 260,
    stops: slots.length,
    describe: (stop) => `${tick(starts[stop])} s: ${STATES.map(([name], state) =>
      `${(slots[stop][state] / seconds).toFixed(1)} ${name}`).join(', ')}`,
    config: {
      type: 'line',
      data: { datasets },
      options: {
        interaction: { mode: 'index', intersect: false },
        scales: { x: timeAxis(end), y: alignedAxis('threads', { stacked: true, afterFit }) },
      },
    },
  });
}

/** @type {(lanes: Lane[], seconds: number) => Stretch[]} While one state takes most of the time. */
function stretchesOf(lanes, seconds) {
  /** @type {Stretch[]} */
  const all = [];
  lanes.forEach(({ slots }, lane) => slots.forEach((slot, index) => {
    const state = slot.indexOf(Math.max(...slot));
    const x = [index * seconds, (index + 1) * seconds];
    const last = all[all.length - 1];
    if (!sum(slot)) return;
    if (last && last.lane === lane && last.state === state && last.x[1] === x[0]) {
      last.x[1] = x[1];
      addTo(last.seconds, slot);
    } else {
      all.push({ lane, state, x, y: `${lane}`, seconds: slot.slice() });
    }
  }));
  return all;
}

/** @type {(lanes: Lane[], seconds: number) => HTMLElement} */
function laneChart(lanes, seconds) {
  const stretches = stretchesOf(lanes, seconds);
  const describe = (/** @type {number} */ stop) => {
    const { lane, x, seconds: spent } = stretches[stop];
    return `${clipped(lanes[lane].name)}, ${tick(x[0])} to ${tick(x[1])} s: ${
      STATES.flatMap(([name], state) => spent[state] > 0
        ? `${percent(shareOf(spent[state], sum(spent)))} ${name}` : []).join(', ')}`;
  };
  return chart({
    label: 'What each thread mostly did over time',
    height: lanes.length * LANE_HEIGHT + 56,
    stops: stretches.length,
    describe,
    config: {
      type: 'bar',
      data: {
        labels: lanes.map((_, lane) => `${lane}`),
        datasets: [{
          data: stretches,
          backgroundColor: stretches.map((it) => colour(STATES[it.state][1])),
          barThickness: LANE_HEIGHT - 6,
        }],
      },
      options: {
        indexAxis: 'y',
        scales: {
          x: timeAxis(lanes[0].slots.length * seconds),
          y: {
            afterFit,
            grid: { display: false },
            ticks: {
              autoSkip: false,
              callback: (/** @type {number} */ lane) => clipped(lanes[lane].name, 24),
            },
          },
        },
        plugins: {
          legend: { display: false },
          tooltip: {
            callbacks: {
              title: () => '',
              label: (/** @type {any} */ it) => describe(it.dataIndex),
            },
          },
        },
      },
    },
  });
}

/** @param {Timeline} timeline */
export function waitsView(timeline) {
  const { all, lanes, seconds } = divide(timeline);
  const byActivity = lanes.slice().sort((a, b) => b.activity - a.activity);
  const busiest = new Set(byActivity.slice(0, MAX_LANES));
  if (!lanes.length) return [heading('Timeline', remark('No thread was seen.'))];
  return [
    heading('Timeline', remark(`Sampled, in intervals of ${tick(seconds * 1000)} ms.`)),
    card('Threads in each state', totalChart(all, seconds)),
    card('What each thread mostly did', laneChart(lanes.filter((it) => busiest.has(it)), seconds),
      lanes.length > MAX_LANES &&
        remark(`These are the ${MAX_LANES} most active of ${counted(lanes.length, 'thread')}.`)),
  ];
}
