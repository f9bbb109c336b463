// One check: how it stands, its drift, its findings and its runs.
import { checkPath, get } from './api.js';
import { driftChart, ranges } from './chart.js';
import { card, el, fill } from './dom.js';
import { findingsPanel } from './findings.js';
import { countsTable, loadHealth, sides, tiles, verdict, warnings } from './health.js';
import { toCheck, toRuns } from './links.js';
import { runsTable } from './runs.js';
import { startForm } from './start.js';

const visibleGroups = 7;

export function checkView(name) {
  const [heading, standing, counts, chart, runs] = [el('div.title'), el('div.stack'), el('div.scroll'), el('div'), el('div')];
  const groups = el('span.muted');
  const rangeLinks = el('nav.segments', { 'aria-label': 'Period' });
  const findings = findingsPanel(name);
  const start = el('div', { id: 'start', hidden: true });
  const opener = el('button.primary', { type: 'button', id: 'new-run', 'aria-expanded': 'false', 'aria-controls': 'start', onclick() {
    start.hidden = !start.hidden;
    opener.ariaExpanded = String(!start.hidden);
    start.querySelector('input, select')?.focus();
  } }, 'New run');

  async function refresh(parameters) {
    const range = ranges.find(({ id }) => id === parameters.range) ?? ranges[1];
    const [check, health, drift, latest] = await Promise.all([
      get(checkPath(name)), loadHealth(name),
      get(`${checkPath(name)}/drift`, { resolution: range.resolution, from: range.from }),
      get('runs', { check: name, limit: 5 }),
    ]);
    fill(heading, el('h1', {}, name), verdict(check), sides(check));
    if (!start.firstChild) start.append(startForm(check));
    fill(standing, warnings(check), el('div.card', {}, tiles(check, health)));
    fill(counts, countsTable(name, health.counts, { range: parameters.range }));
    fill(groups, health.counts.length > visibleGroups && `${health.counts.length} rows; scroll for more`);
    fill(rangeLinks, ranges.map(({ id }) =>
      el('a', { href: toCheck(name, { ...parameters, range: id }), 'aria-current': id === range.id && 'true' }, id)));
    fill(chart, driftChart(drift, check.open, chart.clientWidth));
    fill(runs, runsTable(latest.runs));
    await findings.refresh(check, parameters);
    return latest.runs.some((run) => run.status === 'running') ? 2000 : undefined;
  }

  return {
    title: name,
    refresh,
    content: [
      el('div.page-head', {}, heading, opener), start, standing,
      el('div.columns', {}, card('What differs', groups, counts), card('Drift', rangeLinks, chart)),
      findings.content,
      card('Latest runs', el('a', { href: toRuns({ check: name }) }, 'All runs'), runs),
    ],
  };
}
