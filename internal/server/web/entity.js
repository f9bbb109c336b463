// One entity: both sides as they are now, and what runs have recorded.
import { checkPath, get } from './api.js';
import { attempt, badge, card, complaint, el, empty, fill, table } from './dom.js';
import { findingsTable } from './findings.js';
import { code, fieldName, kindMeaning, utc, value } from './format.js';
import { here, toCheck } from './links.js';
import { startRun } from './start.js';

const meanings = {
  ...kindMeaning,
  match: 'both sides are equal',
  absent: 'rightly not in the target, or on neither side',
  unread: 'it could not be read',
  outside: 'outside the check’s scope',
};
const tones = { match: 'good', absent: 'idle', outside: 'idle', unread: 'warn' };

function sideBySide(entity) {
  if (entity.fields.length === 0) return empty('Neither side has anything to compare under this key.');
  const heading = (name, records) => `${name}${records.length > 0 ? `: ${records[0].table}` : ''}`;
  const cell = (records, own, other, differs) =>
    (own == null && !records.some((r) => r.state === 'present' && r.mapped) ? el('span.muted', {}, '–') : value(own, differs ? other : null));
  return el('div.side-by-side', {}, table([
    ['Field', (f) => [code(f.path), f.differs && [' ', badge('different', 'differs')]]],
    [heading('Source', entity.source), (f) => cell(entity.source, f.source, f.target, f.differs), 'value'],
    [heading('Target', entity.target), (f) => cell(entity.target, f.target, f.source, f.differs), 'value'],
  ], entity.fields, (f) => f.differs && 'differs'));
}

// In a long entity, the rows that differ may be far down.
const notes = (entity) => [
  entity.differences.length > 0 && el('div.notice.bad', {}, entity.differences.map((d) =>
    el('p', {}, `${d.kind}: `, fieldName(d), d.detail && ` (${d.detail})`))),
  ['source', 'target'].map((side) => entity[side].filter((r) => r.state === 'deleted').map(() =>
    el('p.notice.warn', {}, `The ${side} has a row that counts as deleted.`))),
  entity.target.filter((r) => r.misplaced).map((r) =>
    el('p.notice.warn', {}, 'The target has a row in the wrong place: ', code(r.place))),
];

export function entityView(name, reload) {
  const [heading, live, readAt, history, problem] = [el('div.title'), el('div.stack'), el('span.muted'), el('div'), complaint()];
  const recheck = attempt(problem, () => startRun(name, { keys: [here().parameters.key ?? ''] }));
  let readKey = null;

  // The checked databases are read on request only. If they are down, the recorded findings still show.
  async function read(key) {
    readKey = key;
    const title = [el('h1', {}, el('a', { href: toCheck(name) }, name), ' / ', code(key))];
    fill(heading, title);
    fill(readAt);
    fill(live, empty('Reading both databases…'));
    try {
      const entity = await get(`${checkPath(name)}/entity?${new URLSearchParams({ key })}`);
      fill(heading, title, badge(tones[entity.outcome] ?? entity.outcome, entity.outcome), el('span.muted', {}, meanings[entity.outcome]));
      fill(readAt, `read once, at ${utc(Date.now())}`, entity.hides && '; *** is masked');
      fill(live, notes(entity), sideBySide(entity));
    } catch (error) {
      fill(live, el('p.notice.bad', {}, error.message));
    }
  }

  async function recorded(key) {
    const { discrepancies } = key.trim() ? await get(`${checkPath(name)}/discrepancies`, { key, state: 'all' }) : { discrepancies: [] };
    fill(history, discrepancies.length > 0 ? findingsTable(name, discrepancies) : empty('No run has recorded a discrepancy.'));
  }

  return {
    title: name,
    refresh: async ({ key = '' }) => { await Promise.all([key !== readKey && read(key), recorded(key)]); },
    content: [
      el('div.page-head', {}, heading, el('div.filters', {},
        el('button', { type: 'button', onclick() { readKey = null; reload(); } }, 'Read again'),
        el('button', { type: 'button', id: 'recheck', onclick: recheck }, 'Run for this key'))),
      problem, card('Side by side', readAt, live), card('Recorded discrepancies', null, history),
    ],
  };
}
