// Says how a check stands: what is open, since when, and which way it is going.
import { checkPath, get } from './api.js';
import { badge, el, empty, table } from './dom.js';
import { ago, count, fieldName, plural, utc } from './format.js';
import { toCheck, toRun } from './links.js';

export async function loadHealth(name) {
  const [{ counts }, hour, day, { runs }] = await Promise.all([
    get(`${checkPath(name)}/counts`),
    get(`${checkPath(name)}/drift`, { resolution: 'minute' }),
    get(`${checkPath(name)}/drift`, { resolution: 'hour' }),
    get('runs', { check: name, limit: 2 }),
  ]);
  return { counts, hour: total(hour.periods), day: total(day.periods), runs: runs.length };
}

function total(periods) {
  const sum = (name) => periods.reduce((n, period) => n + period[name], 0);
  return { checked: sum('checked'), net: sum('opened') - sum('resolved') };
}

// "Nothing open" is good news only if something was looked at, and nothing was left unjudged.
export function verdict(check) {
  if (check.open > 0) return badge('bad', 'Differs');
  if (!check.last_run) return badge('idle', 'Never run');
  if (check.last_run.status === 'failed') return badge('bad', 'Last run failed');
  if (check.unread + check.in_flight > 0) return badge('warn', 'Not all judged');
  return check.last_sweep ? badge('good', 'Nothing open') : badge('idle', 'Nothing found so far');
}

export const sides = ({ source, target }) =>
  el('span.muted', {}, `${source.table || source.connection} (${source.driver}) → ${target.table} (${target.driver})`);

const tile = (name, figure, note, tone) => el('div.tile', {}, el('dt', {}, name), el('dd', { class: `figure ${tone ?? ''}` }, figure), el('dd.muted', {}, note));
const signed = (n) => (n > 0 ? `+${count(n)}` : count(n).replace('-', '−'));

function trend({ hour, day, runs }) {
  // What a first run finds may have been wrong for years.
  if (runs < 2) return tile('Trend', 'Unknown', 'it takes two runs to tell');
  if (day.checked === 0 && day.net === 0) return tile('Trend', 'Unknown', 'nothing was checked in 24 h');
  const note = `${signed(hour.net)} in the last hour, ${signed(day.net)} in 24 h`;
  const net = hour.net || day.net;
  if (net === 0) return tile('Trend', 'Steady', note);
  return net > 0 ? tile('Trend', '▲ Getting worse', note, 'bad') : tile('Trend', '▼ Getting better', note, 'good');
}

function coverage({ checked_through: through, last_sweep: sweep }) {
  if (through) return tile('Changes checked up to', ago(through), sweep ? ['last full sweep ', ago(sweep.started_at)] : 'never swept in full');
  return sweep ? tile('Last full sweep', ago(sweep.started_at), plural(sweep.selected, 'entity', 'entities')) : tile('Last full sweep', 'Never', 'only a sweep covers everything');
}

export function tiles(check, health) {
  const oldest = check.oldest_open_at;
  return el('dl.tiles', {},
    tile('Open discrepancies', count(check.open), `in ${plural(check.open_entities, 'entity', 'entities')}`, check.open > 0 ? 'bad' : null),
    tile('Oldest first seen', oldest ? ago(oldest) : '–', oldest ? utc(oldest) : 'nothing is open'),
    trend(health), coverage(check));
}

export function warnings(check) {
  const run = check.last_run;
  const link = run && el('a', { href: toRun(run.id) }, `Run ${run.id}`);
  return [
    run?.status === 'failed' && el('p.notice.bad', {}, link, ` failed: ${run.error}`),
    run?.status === 'running' && el('p.notice.busy', {}, link, ' is running, so these numbers may still change.'),
    check.unread > 0 && el('p.notice.warn', {}, `${plural(check.unread, 'entity', 'entities')} could not be read.`),
    check.in_flight > 0 && el('p.notice.warn', {}, `${plural(check.in_flight, 'entity', 'entities')} differed but kept changing; a later run reads them again.`),
  ];
}

export function countsTable(name, counts, parameters = {}) {
  if (counts.length === 0) return empty('No discrepancy is open.');
  const most = counts[0].open;
  return el('div.counts', {}, table([
    ['Field', (c) => el('a', { href: toCheck(name, { ...parameters, kind: c.kind, field: c.field }) }, fieldName(c))],
    ['Kind', (c) => badge(c.kind)],
    ['Open', (c) => [count(c.open), el('meter', { value: c.open, max: most, 'aria-hidden': 'true' })], 'number'],
    ['Since', (c) => ago(c.oldest_open_at)],
    ['Latest', (c) => ago(c.newest_open_at), 'roomy'],
  ], counts));
}
