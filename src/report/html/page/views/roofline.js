// A cache-aware roofline of one core: every byte that an instruction moves counts.
import { axis, chart, clipped, colour } from '../charts.js';
import { numberColumn, shareColumn } from '../columns.js';
import { figureOf, nameOf, tableOf, valueOf } from '../data.js';
import { card, el, facts, remark } from '../dom.js';
import { full, percent, shareOf, short, tick } from '../numbers.js';
import { noteOf, Notes } from '../provenance.js';
import { heading } from '../shell.js';
import { dataTable } from '../table.js';

/**
 * @typedef {import('../data.js').ReportData} ReportData
 * @typedef {{name: string, rate: number, tone: string}} Roof
 * @typedef {{name: string, link: number, ops: number, intensity: number}} Kernel
 * @typedef {{x: number, y: number}} Point
 * @typedef {{label: string, data: Point[], tone: string, isDashed?: boolean, tag?: string}} Series
 */

const MARKED_FUNCTIONS = 5;
const MIN_MARKED_SHARE = 0.01;
const TAG_HEIGHT = 15;

/** @param {ReportData} data */
export function hasRoofline(data) {
  return Boolean(valueOf(data, 'fp.ops') && figureOf(data, 'fp.ops_per_cpu_second'));
}

/** @type {(data: ReportData, roofs: string[][]) => Roof[]} */
function findRoofs(data, roofs) {
  return roofs.map(([key, name, tone]) => ({ name, tone, rate: valueOf(data, `roof.${key}`) || 0 }))
    .filter((it) => it.rate);
}

/** @type {(data: ReportData) => Kernel[]} */
function findKernels(data) {
  const table = tableOf(data, 'function');
  if (!table) return [];
  const [ops, intensity] = ['fp.ops', 'fp.ops_per_byte'].map((name) =>
    table.columns.findIndex((it) => it.name === name));
  return table.rows.map((row) => ({
    name: nameOf(row), link: row[0], ops: row[3][ops] || 0, intensity: row[3][intensity] || 0,
  })).filter((it) => it.ops && it.intensity).sort((a, b) => b.ops - a.ops);
}

/** @type {(values: number[]) => {min: number, max: number}} Powers of ten, with room to spare. */
function decades(values) {
  return {
    min: 10 ** Math.floor(Math.log10(Math.min(...values) / 2)),
    max: 10 ** Math.ceil(Math.log10(Math.max(...values) * 2)),
  };
}

/** @type {(title: string, range: object) => object} */
function logAxis(title, range) {
  const isDecade = (/** @type {number} */ value) => value.toExponential(2).startsWith('1.00');
  return axis(title, {
    type: 'logarithmic',
    ...range,
    afterBuildTicks: (/** @type {import('chart.js').Scale} */ scale) => {
      scale.ticks = scale.ticks.filter((it) => isDecade(it.value));
    },
    ticks: { callback: tick },
  });
}

/** @type {(series: Series[]) => import('chart.js').Plugin} Names the functions at their feet. */
function tagger(series) {
  return {
    id: 'tags',
    afterDatasetsDraw({ ctx, scales, chartArea }) {
      ctx.fillStyle = colour('text');
      series.filter((it) => it.tag).forEach((it, index) => ctx.fillText(String(it.tag),
        scales.x.getPixelForValue(it.data[0].x) + 5,
        chartArea.bottom - (index + 0.5) * TAG_HEIGHT));
    },
  };
}

/**
 * @type {(program: Point, isBound: boolean, peaks: Roof[], bandwidths: Roof[], kernels: Kernel[])
 *   => HTMLElement}
 */
function plot(program, isBound, peaks, bandwidths, kernels) {
  const top = Math.max(program.y, ...peaks.map((it) => it.rate));
  const widest = Math.max(0, ...bandwidths.map((it) => it.rate)) || Infinity;
  const x = decades([program.x, ...kernels.map((it) => it.intensity),
    ...bandwidths.map((it) => top / it.rate)]);
  const y = decades([program.y / 2, top, ...bandwidths.map((it) => it.rate * x.min * 2)]);
  /** @type {Series[]} */
  const series = [
    {
      label: `program: ${isBound ? '≥ ' : ''}${short(program.y)} ops/s`,
      data: [program],
      tone: 'text',
    },
    ...peaks.map(({ name, rate, tone }, index) => ({
      label: `${name}: ${short(rate)} ops/s`,
      data: [{ x: rate / widest, y: rate }, { x: x.max, y: rate }],
      tone,
      isDashed: index > 0,
    })),
    ...bandwidths.map(({ name, rate, tone }) => ({
      label: `${name}: ${short(rate)} bytes/s`,
      data: [{ x: x.min, y: x.min * rate }, { x: top / rate, y: top }],
      tone,
    })),
    ...kernels.map(({ name, intensity }) => ({
      label: `${clipped(name)}: ${full(intensity)} ops/byte`,
      tag: clipped(name),
      data: [{ x: intensity, y: y.min }, { x: intensity, y: Math.min(top, widest * intensity) }],
      tone: 'faint',
      isDashed: true,
    })),
  ];
  const datasets = series.map((it, index) => ({
    label: it.label,
    data: it.data,
    showLine: true,
    borderColor: colour(it.tone),
    backgroundColor: colour(it.tone),
    borderWidth: it.tag ? 1 : 2,
    borderDash: it.isDashed ? [5, 4] : [],
    pointStyle: !index && isBound ? 'triangle' : 'circle',
    pointRadius: index ? 0 : 7,
    pointHoverRadius: index ? 4 : 9,
    pointHitRadius: 12,
  }));
  return chart({
    label: 'Roofline',
    height: 440,
    stops: series.length,
    describe: (stop) => series[stop].label,
    pointsAt: (stop) => [{ datasetIndex: stop, index: series[stop].data.length - 1 }],
    config: {
      type: 'scatter',
      data: { datasets },
      plugins: [tagger(series)],
      options: {
        scales: {
          x: logAxis('operations for each byte loaded or stored', x),
          y: logAxis('operations a second on one core', y),
        },
        plugins: {
          legend: {
            position: 'right',
            labels: { filter: (/** @type {any} */ item) => !series[item.datasetIndex].tag },
          },
          tooltip: { callbacks: { label: (/** @type {any} */ item) => item.dataset.label } },
        },
      },
    },
  });
}

/** @type {(kernels: Kernel[], whole: number, top: number, bandwidths: Roof[]) => HTMLElement} */
function ceilings(kernels, whole, top, bandwidths) {
  return card('The most that each function could reach, by where its data is', dataTable({
    label: 'Ceilings',
    rows: kernels,
    pageSize: 20,
    href: (it) => it.link >= 0 && `#function/${it.link}`,
    columns: [
      { heading: 'function', kind: 'name', value: (it) => it.name },
      numberColumn('fp.ops', (it) => it.ops),
      shareColumn('share', (it) => shareOf(it.ops, whole)),
      numberColumn('ops/byte', (it) => it.intensity),
      ...bandwidths.map(({ name, rate }) => numberColumn(`ops/s in ${name}`,
        (/** @type {Kernel} */ it) => Math.min(top, rate * it.intensity), 'ops/s')),
    ],
  }));
}

/** @param {ReportData} data */
export function rooflineView(data) {
  const [intensity, rate, roof] = ['fp.ops_per_byte', 'fp.ops_per_cpu_second', 'roof.memory']
    .map((name) => figureOf(data, name) || { source: 'unavailable', value: null, reason: name });
  if (!intensity.value || !rate.value) {
    const reason = noteOf(intensity.value ? rate : intensity);
    return [heading('Roofline', remark(`It is unavailable: ${reason}.`))];
  }
  const program = { x: intensity.value, y: rate.value };
  const whole = valueOf(data, 'fp.ops') || 0;
  const precision = (valueOf(data, 'fp.ops.single') || 0) > whole / 2 ? 'single' : 'double';
  const peaks = findRoofs(data, [
    [`vector_${precision}`, `vectors, ${precision}`, 'tone-3'], ['scalar', 'scalar', 'tone-1']]);
  const bandwidths = findRoofs(data, [['l1', 'L1', 'tone-2'], ['l2', 'L2', 'tone-5'],
    ['llc', 'LLC', 'tone-0'], ['memory', 'memory', 'tone-4']]);
  const top = peaks.length ? peaks[0].rate : Infinity;
  const kernels = findKernels(data);
  const marked = kernels.slice(0, MARKED_FUNCTIONS)
    .filter((it) => it.ops > whole * MIN_MARKED_SHARE);
  const isBound = Boolean(rate.lower_bound);
  const reached = bandwidths.map((it) =>
    `${percent(shareOf(program.y, Math.min(top, it.rate * program.x)))} of the ${it.name} roof`);
  const notes = new Notes();
  return [
    heading('Roofline', el('p', {},
      `At ${full(program.x)} operations a byte, a busy core did ${isBound ? 'at least ' : ''}`,
      `${short(program.y)} a second${reached.length ? `: ${reached.join(', ')}` : ''}.`,
      isBound && ' Add --timed for the true rate.')),
    card('', plot(program, isBound, peaks, bandwidths, marked),
      facts([['Intensity', notes.badge(intensity)], ['Rate', notes.badge(rate)],
        ['Roofs', notes.badge(roof)], ['Functions', 'not timed: each is a line at its intensity']]),
      notes.element),
    kernels.length > 0 && ceilings(kernels, whole, top, bandwidths),
  ];
}
