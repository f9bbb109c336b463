// One run: its progress while it goes, and its outcomes.
import { get, post } from './api.js';
import { attempt, card, complaint, el, facts, fill, table } from './dom.js';
import { count, duration, plural, utc } from './format.js';
import { toCheck } from './links.js';
import { drifted, status, took, windowOf } from './runs.js';

const outcomes = { match: 'good', absent: '', different: 'bad', missing: 'bad', extra: 'bad', invalid: 'bad', in_flight: 'warn', unread: 'warn' };
const percent = (share) => `${(share * 100).toPrecision(3)}%`;

function progress({ progress: p, workers }) {
  const words = [
    `${count(p.done)}${p.total > 0 ? ` of ${count(p.total)}` : ''} ids`,
    `${count(p.ids_per_second)} a second`,
    p.eta_seconds != null && `about ${duration(p.eta_seconds)} left in this step`,
    plural(workers, 'worker'),
  ];
  return card(p.step === 'select' ? 'Step 1 of 2: selecting' : 'Step 2 of 2: comparing', null,
    el('progress', { 'aria-label': 'Progress', max: p.total > 0 && p.total, value: p.total > 0 && p.done }),
    el('p', {}, words.filter(Boolean).join(' · ')));
}

function conclusion(run) {
  const { selected, in_flight: inFlight, unread } = run.counts;
  const entities = (n) => plural(n, 'entity', 'entities');
  if (drifted(run) > 0) {
    return el('p.notice.bad', {}, `${entities(drifted(run))} of ${count(selected)} drifted. `, el('a', { href: toCheck(run.check, { run: run.id, state: 'all' }) }, 'See the findings'));
  }
  if (run.status !== 'completed') return null;
  if (inFlight + unread + run.unread_ranges > 0) return el('p.notice.warn', {}, 'No discrepancy was found, but not everything could be judged.');
  return selected === 0 ? el('p.notice.warn', {}, 'The run selected nothing.') : el('p.notice.good', {}, `Nothing differs in ${entities(selected)}.`);
}

const outcomeTiles = ({ counts }) => el('dl.tiles.small', {}, Object.entries(outcomes).map(([name, tone]) =>
  el('div.tile', {}, el('dt', {}, name.replace('_', ' ')), el('dd', { class: `figure ${counts[name] > 0 ? tone : 'muted'}` }, count(counts[name])))));

function details(run) {
  const { usage, estimate, repair } = run;
  return facts(
    ['Started', `${utc(run.started_at)}, by ${run.started_by}`],
    ['Took', took(run)],
    ['Discrepancies', `${count(run.opened)} opened, ${count(run.resolved)} resolved`],
    repair && ['Repair', repair.apply ? `${plural(repair.repaired, 'entity', 'entities')} repaired` : `a dry run: ${count(repair.planned)} planned`],
    estimate && ['Drift rate', `${percent(estimate.drift_rate)} (95%: ${percent(estimate.low)} to ${percent(estimate.high)})`],
    run.unread_ranges > 0 && ['Unread ranges', count(run.unread_ranges)],
    ['Source', `${plural(usage.source_rows, 'row')} in ${plural(usage.source_queries, 'query', 'queries')}`],
    ['Target', `${plural(usage.target_rows, 'row')} in ${plural(usage.target_queries, 'query', 'queries')}`],
    ['Cost', `${duration(usage.cpu_seconds)} of CPU, ${count(Math.round(usage.peak_memory_bytes / 1e6))} MB at most`]);
}

const steps = (run) => table([
  ['Step', (step) => step.name],
  ['Chunks', (step) => `${count(step.chunks_done)} of ${count(step.chunks)}`, 'number'],
  ['Ids', (step) => count(step.ids), 'number'],
  ['Took', (step) => duration(step.seconds), 'number'],
], run.steps);

export function runView(id, reload) {
  const [heading, action, body, problem] = [el('div.title'), el('div'), el('div.stack'), complaint()];
  const button = (verb, text) => el('button', { type: 'button', id: verb, onclick: attempt(problem, () => post(`runs/${id}/${verb}`).finally(reload)) }, text);

  async function refresh() {
    const run = await get(`runs/${id}`);
    fill(heading, el('h1', {}, `Run ${id} of `, el('a', { href: toCheck(run.check) }, run.check)),
      el('span', { role: 'status' }, status(run)), el('span.muted', {}, `${run.mode} ${windowOf(run)}`));
    fill(action, run.status === 'running' ? button('cancel', 'Cancel run') : run.status !== 'completed' && !run.repair && button('resume', 'Resume run'));
    fill(body,
      run.error && el('p.notice.bad', {}, run.error), run.note && el('p.notice.warn', {}, run.note), conclusion(run),
      run.progress && progress(run),
      card('Outcomes', el('span.muted', {}, `${count(run.counts.selected)} selected`), outcomeTiles(run)),
      el('div.columns', {}, card('Details', null, details(run)), card('Steps', null, steps(run))));
    return run.status === 'running' ? 500 : undefined;
  }
  return { title: `Run ${id}`, content: [el('div.page-head', {}, heading, action), problem, body], refresh };
}
