// Where values come from: a badge beside each, and the notes that go with them.
import { el } from './dom.js';
import { full } from './numbers.js';

/** @typedef {import('./data.js').Provenance} Provenance */

/** @type {(provenance: Provenance) => string} */
export function noteOf(provenance) {
  return provenance.reason || provenance.model || provenance.note || '';
}

/** The notes of one card or table. Each is given once, beneath it. */
export class Notes {
  constructor() {
    /** @type {string[]} */
    this.texts = [];
    this.element = el('ol', { class: 'notes' });
  }

  /** @param {Provenance} provenance */
  badge(provenance) {
    const { source, running_percent: running, samples } = provenance;
    const note = noteOf(provenance);
    if (note && !this.texts.includes(note)) {
      this.texts.push(note);
      this.element.append(el('li', {}, note));
    }
    const detail = running ? ` ${running.toFixed(0)}%` : samples ? ` n=${full(samples)}` : '';
    return el('span', { class: `badge ${source}`, title: note }, source + detail,
      note && el('sup', {}, String(this.texts.indexOf(note) + 1)));
  }
}
