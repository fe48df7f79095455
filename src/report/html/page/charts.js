// Chart.js in the page's colours, with keys to read a chart point by point.
import { el, fill, onKeys, printable, whenShown } from './dom.js';
import { tick } from './numbers.js';

/**
 * @typedef {object} ChartSpec
 * @property {string} label
 * @property {number} height in pixels
 * @property {import('chart.js').ChartConfiguration<any, any>} config
 * @property {number} stops how many places the arrow keys visit
 * @property {(stop: number) => string} describe
 * @property {(stop: number) => import('chart.js').ActiveDataPoint[]} [pointsAt]
 *   by default, those with that index in each dataset
 */

/** @type {typeof import('chart.js').Chart} */
const Chart = Reflect.get(window, 'Chart');

/** @type {(name: string) => string} One of those in styles/theme.css. */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @type {(title: string, options?: object) => object} Of numbers. */
export function axis(title, options = {}) {
  return {
    type: 'linear',
    title: { display: Boolean(title), text: printable(title) },
    ticks: { callback: tick, maxTicksLimit: 10, maxRotation: 0, includeBounds: false },
    ...options,
  };
}

/** @type {(text: string, length?: number) => string} For a label that has little room. */
export function clipped(text, length = 36) {
  return printable(text.length > length ? `${text.slice(0, length - 1)}…` : text);
}

/** @type {(within: Element) => void} */
export function destroyCharts(within) {
  for (const canvas of Array.from(within.querySelectorAll('canvas'))) {
    const drawn = Chart.getChart(canvas);
    if (drawn) drawn.destroy();
  }
}

function takeTheme() {
  const { defaults } = Chart;
  Object.assign(defaults, {
    color: colour('faint'), borderColor: colour('rule'), animation: false,
    maintainAspectRatio: false,
  });
  defaults.font.family = getComputedStyle(document.body).fontFamily;
  Object.assign(defaults.plugins.legend.labels, { boxWidth: 12, color: colour('text') });
}

/** @param {ChartSpec} spec */
export function chart(spec) {
  const canvas = el('canvas', { tabindex: '0', role: 'img', 'aria-label': spec.label });
  const caption = el('figcaption', { class: 'faint', role: 'status' });
  const frame = el('div', { class: 'canvas' }, canvas);
  frame.style.height = `${spec.height}px`;
  whenShown(() => {
    takeTheme();
    const drawn = new Chart(canvas, spec.config);
    let current = -1;
    const visit = (/** @type {number} */ wanted) => {
      if (!spec.stops) return;
      current = Math.max(0, Math.min(wanted, spec.stops - 1));
      const points = spec.pointsAt ? spec.pointsAt(current)
        : drawn.data.datasets.map((_, datasetIndex) => ({ datasetIndex, index: current }));
      drawn.setActiveElements(points);
      if (drawn.tooltip) drawn.tooltip.setActiveElements(points, { x: 0, y: 0 });
      drawn.update();
      fill(caption, spec.describe(current));
    };
    const move = (/** @type {number} */ step) => () => visit(current + step);
    const leap = Math.ceil(spec.stops / 10);
    onKeys(canvas, {
      ArrowRight: move(1), ArrowDown: move(1), ArrowLeft: move(-1), ArrowUp: move(-1),
      PageDown: move(leap), PageUp: move(-leap), Home: move(-Infinity), End: move(Infinity),
    });
  });
  return el('figure', {}, frame, caption);
}
