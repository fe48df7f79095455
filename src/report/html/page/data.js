// What the C files one folder up write into the page. Members of `report` and `diff` are those of
// the JSON formats (docs/format.md). Whatever is numerous is a tuple.

/**
 * @typedef {number | null} Value null if it was not measured
 * @typedef {{source: string, reason?: string, model?: string, note?: string, samples?: number,
 *   running_percent?: number}} Provenance
 * @typedef {Provenance & {value: Value, unit?: string, lower_bound?: boolean,
 *   upper_bound?: boolean, runs?: number, mean?: number, confidence_95?: number[]}} Figure
 * @typedef {Provenance & {text: string}} Sentence
 * @typedef {{id: string, severity: string, text: string}} Finding
 * @typedef {{function: string | null, inlined_in: string | null, module: string | null,
 *   file: string | null, line_number: number | null, data: string | null}} Place
 * @typedef {{title: string, gain_percent: Value, place: Place, evidence: string | null,
 *   change: string | null, confirm: string | null, expect: string | null}} Advice
 * @typedef {{title: string, names: string[], isParts: boolean, sentence: Sentence | null}} Section
 * @typedef {{thread: string | null, stack: string | null, seconds: number, reason?: string}} Party
 * @typedef {Party & {state: string, kind: string | null, wait: string | null,
 *   holder: string | null}} SeenThread
 * @typedef {{minimum: Value, mean: Value, maximum: Value}} Range
 *
 * @typedef {object} Report
 * @property {string} measurement
 * @property {number | null} exit_status
 * @property {boolean} cut_short
 * @property {number} started
 * @property {string | null} host
 * @property {string | null} processor
 * @property {Record<string, string>} settings
 * @property {Record<string, Figure>} totals
 * @property {Record<string, Figure>} metrics
 * @property {(Figure & {name: string})[]} events
 * @property {Finding[]} findings
 * @property {Advice[]} [advice]
 * @property {string[]} [next]
 * @property {string} [filter]
 * @property {Record<string, Range & {deviation: Value}>} [statistics]
 * @property {SeenThread[]} [threads]
 */

/**
 * @typedef {Provenance & {name: string, heading: string, summary: string | null,
 *   unit: string | null, additive: boolean, total: Value}} Column
 * @typedef {[link: number, owner: number, fields: (string | number | null)[], values: Value[],
 *   details?: {code?: Row[], waiters?: Party[], holders?: Party[]}]} Row
 *   `link` is its function's index in the table by function, or -1. In that table and the one by
 *   module, `owner` is the module's number. It is 0 for the row of what is unattributed.
 * @typedef {{function: string, module: string | null, value: number, others: number}} Excess
 * @typedef {{statistics: Record<string, Range & {imbalance_percent: Value}>,
 *   slowest: null | {rank: number, by: string, without_mpi: boolean, value: number,
 *   others: number, functions: Excess[]}}} Ranks
 * @typedef {{by: string, fields: string[], columns: Column[], rows: Row[], isOrdered: boolean,
 *   leftOut: number, ranks?: Ranks}} Table
 *
 * @typedef {[caller: number, callee: number, calls: number, inclusive: number]} Arc
 * @typedef {[caller: number, step: number, inclusive: number[], own: number[]]} Frame
 *   The first is the root, and each comes after its caller.
 * @typedef {[name: string, module: string | null, link: number]} Step
 * @typedef {{frames: Frame[], steps: Step[], columns: Column[], leastShare: number}} Stacks
 *
 * @typedef {[text: string | null, file: number, line: number, isHot: number, values: Value[],
 *   address?: string, isTarget?: number]} Listed A line of source, or an instruction.
 * @typedef {{function: number, lines: Listed[], instructions: Listed[], notices: string[]}} Listing
 * @typedef {{functions: Listing[], columns: Column[], files: string[]}} Listings
 *
 * @typedef {[thread: number, startNs: number, lengthNs: number,
 *   seconds: [running: number, runnable: number, blocked: number, onLocks: number]]} Cell
 * @typedef {{cells: Cell[], threads: string[]}} Timeline
 *
 * @typedef {object} ReportData
 * @property {Report} report
 * @property {string} command
 * @property {Sentence} headline
 * @property {Section[]} sections
 * @property {Record<string, string>} meanings
 * @property {number} runs
 * @property {{by: string, opensThere: boolean, byName: boolean, reversed: boolean,
 *   cumulative: boolean}} choices
 * @property {Table[]} tables
 * @property {Arc[]} calls
 * @property {Stacks} [stacks]
 * @property {Listings} [listings]
 * @property {Timeline} [timeline]
 */

/**
 * @typedef {{old: Value, new: Value, noise?: Value}} Change
 * @typedef {Provenance & {unit?: string, comparable: boolean}} Compared
 * @typedef {{file: string, measurement: string, runs: number, processor: string | null}} Side
 * @typedef {Change & {limit: string, fails: string, verdict: string,
 *   reason: string | null}} Judgement
 * @typedef {Record<string, Change & Compared>} Changes
 * @typedef {[name: string, module: string | null, status: string,
 *   changes: [old: Value, new: Value, noise: Value][]]} DiffRow
 * @typedef {{by: string, columns: Record<string, Compared>, rows: DiffRow[],
 *   leftOut: number}} DiffTable
 *
 * @typedef {object} DiffData
 * @property {{old: Side, new: Side, passed: boolean, findings: Finding[], gate: Judgement[],
 *   totals: Changes, metrics: Changes, events: Changes}} diff
 * @property {string | null} verdict
 * @property {string[]} commands
 * @property {DiffTable[]} tables
 */

/** @type {(data: ReportData, name: string) => Figure | undefined} */
export function figureOf({ report }, name) {
  const holder = [report.totals, report.metrics].find((it) =>
    Object.prototype.hasOwnProperty.call(it, name));
  return holder && holder[name];
}

/** @type {(data: ReportData, name: string) => Value} */
export function valueOf(data, name) {
  const figure = figureOf(data, name);
  return figure ? figure.value : null;
}

/** @type {(data: ReportData, by: string) => Table | undefined} */
export function tableOf(data, by) {
  return data.tables.find((it) => it.by === by);
}

/** @type {(row: Row) => string} */
export function nameOf(row) {
  return String(row[2][0]);
}
