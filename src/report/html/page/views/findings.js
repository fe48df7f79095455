// Findings, gravest first.
import { el } from '../dom.js';

const NEXT = ' Next: ';

/** @param {import('../data.js').Finding[]} findings */
export function findingsList(findings) {
  return findings.map(({ severity, text }) => {
    const [words, ...command] = text.split(NEXT);
    return el('div', { class: `finding ${severity}` }, el('strong', {}, severity),
      el('p', {}, words,
        command.length > 0 && el('code', { class: 'command' }, command.join(NEXT))));
  });
}
