// The list of runs.
import { get } from './api.js';
import { badge, el, empty, fill, table } from './dom.js';
import { ago, count, duration, utc } from './format.js';
import { toCheck, toRun, toRuns } from './links.js';

const tones = { running: 'busy', completed: 'idle', failed: 'bad', cancelled: 'warn' };

export const status = (run) => badge(tones[run.status], run.status);
export const drifted = ({ counts: c }) => c.different + c.missing + c.extra + c.invalid;
export const took = (run) => duration(Math.max(0, (run.finished_at ? new Date(run.finished_at) : Date.now()) - new Date(run.started_at)) / 1000);
export const windowOf = ({ from, to }) => [from && `from ${utc(from)}`, to && `to ${utc(to)}`].filter(Boolean).join(' ');

export function runsTable(runs, withCheck = false) {
  if (runs.length === 0) return empty('No runs.');
  return table([
    ['Run', (run) => el('a', { href: toRun(run.id) }, `Run ${run.id}`)],
    withCheck && ['Check', (run) => el('a', { href: toCheck(run.check) }, run.check)],
    ['Status', (run) => [status(run), run.error && el('small', {}, run.error)]],
    ['Covers', (run) => [run.mode, el('small', {}, windowOf(run))]],
    ['Started', (run) => [ago(run.started_at), el('small', {}, `by ${run.started_by}`)]],
    ['Took', took, 'number'],
    ['Selected', (run) => count(run.counts.selected), 'number'],
    ['Drifted', (run) => el(drifted(run) > 0 ? 'b.bad' : 'span', {}, count(drifted(run))), 'number'],
  ].filter(Boolean), runs);
}

export function runsView() {
  const [heading, filters, list] = [el('h1', {}, 'Runs'), el('nav.segments', { 'aria-label': 'Status' }), el('div.card')];
  async function refresh({ check, status: wanted, cursor }) {
    const page = await get('runs', { check, status: wanted, cursor, limit: 50 });
    fill(heading, check ? `Runs of ${check}` : 'Runs');
    fill(filters, [undefined, ...Object.keys(tones)].map((s) =>
      el('a', { href: toRuns({ check, status: s }), 'aria-current': s === wanted && 'true' }, s ?? 'all')));
    fill(list, runsTable(page.runs, true), el('p.pager', {},
      cursor && el('a', { href: toRuns({ check, status: wanted }) }, 'Newest'),
      page.next_cursor && el('a', { href: toRuns({ check, status: wanted, cursor: page.next_cursor }), rel: 'next' }, 'Older')));
    return page.runs.some((run) => run.status === 'running') ? 2000 : undefined;
  }
  return { title: 'Runs', content: [el('div.page-head', {}, heading, filters), list], refresh };
}
