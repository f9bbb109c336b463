// The form that starts a run.
import { checkPath, post } from './api.js';
import { attempt, card, complaint, el, labelled, select } from './dom.js';
import { toRun } from './links.js';

export async function startRun(name, request) {
  const run = await post(`${checkPath(name)}/runs`, request);
  location.hash = toRun(run.id);
}

const input = (name, attributes) => el('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });

// A sweep is chosen by name, never by leaving the window blank: it reads both databases in full.
function requestOf({ mode, from, to, sample }) {
  if (mode === 'sweep') return {};
  if (mode === 'sample') return { sample };
  if (!from.trim() && !to.trim()) throw new Error('A window needs a start or an end.');
  return { from: from.trim() || null, to: to.trim() || null };
}

export function startForm(check) {
  const modes = [['window', 'What changed in a window'], ['sample', 'A random sample'], ['sweep', 'Everything (a sweep)']];
  const mode = select('mode', null, modes.slice(check.windowed ? 0 : 1));
  const parts = {
    window: [labelled('From', input('from', { value: '-1h' })), labelled('To', input('to', { placeholder: 'open' }))],
    sample: [labelled('Entities', input('sample', { value: '1000', inputmode: 'numeric' }))],
  };
  const hint = el('p.muted');
  const hints = {
    window: `Write -2h, yesterday, now or 2026-01-31 09:30. A time without a zone is in ${check.zone}.`,
    sample: 'Estimates the drift rate from this many random entities.',
    sweep: 'Reads both databases in full, and also finds what only the target has.',
  };
  const adapt = () => {
    for (const [name, labels] of Object.entries(parts)) labels.forEach((label) => { label.hidden = name !== mode.value; });
    hint.textContent = hints[mode.value];
  };
  const problem = complaint();
  const form = el('form.filters', { onchange: adapt, onsubmit: attempt(problem, () => startRun(check.check, requestOf(Object.fromEntries(new FormData(form))))) },
    labelled('Check', mode), Object.values(parts), el('button.primary', {}, 'Start'));
  adapt();
  return card('New run', null, form, hint, problem);
}
