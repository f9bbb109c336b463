// The front page: every check, the troubled ones first.
import { get } from './api.js';
import { el, fill } from './dom.js';
import { countsTable, loadHealth, sides, tiles, verdict, warnings } from './health.js';
import { toCheck } from './links.js';

const shownFields = 5;
const troubled = (check) => Number(check.open > 0 || check.last_run?.status === 'failed');

function summary(check, health) {
  const more = health.counts.length - shownFields;
  return el('section.card.summary', { 'aria-label': check.check },
    el('header', {}, el('h2', {}, el('a', { href: toCheck(check.check) }, check.check)), verdict(check), sides(check)),
    warnings(check), tiles(check, health),
    check.open > 0 && countsTable(check.check, health.counts.slice(0, shownFields)),
    more > 0 && el('p.pager', {}, el('a', { href: toCheck(check.check) }, `and ${more} more`)));
}

export function checksView() {
  const list = el('div.stack');
  async function refresh() {
    const { checks } = await get('checks');
    checks.sort((a, b) => troubled(b) - troubled(a));
    fill(list, await Promise.all(checks.map(async (check) => summary(check, await loadHealth(check.check)))));
  }
  return { title: 'Checks', content: [el('h1', {}, 'Checks'), list], refresh };
}
