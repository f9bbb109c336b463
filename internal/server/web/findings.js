// A check's discrepancies, filtered and paged.
import { checkPath, get } from './api.js';
import { badge, card, el, empty, fill, labelled, select, table } from './dom.js';
import { ago, code, fieldName, kindMeaning, value } from './format.js';
import { here, toCheck, toEntity } from './links.js';

const pageSize = 25;

function sideValue(d, own, other, holds) {
  if (own == null && d.kind !== 'different') return el('i.muted', {}, holds ?? '–');
  return value(own, other);
}

export function findingsTable(name, discrepancies) {
  return table([
    ['Key', (d) => el('a', { href: toEntity(name, d.entity_key) }, code(d.entity_key))],
    ['Kind', (d) => badge(d.kind)],
    ['Field', (d) => [fieldName(d), d.detail && el('small', {}, d.detail)]],
    ['Source', (d) => sideValue(d, d.source_value, d.target_value, { missing: 'present', extra: 'absent' }[d.kind]), 'value'],
    ['Target', (d) => sideValue(d, d.target_value, d.source_value, { missing: 'absent', extra: 'present' }[d.kind]), 'value'],
    ['First seen', (d) => [ago(d.first_seen_at), d.resolved_at && el('small', {}, `resolved (${d.resolution}) `, ago(d.resolved_at))]],
  ], discrepancies);
}

function filterForm(check, { kind, field, key, state, run }) {
  const apply = (event) => {
    event.preventDefault();
    const chosen = Object.fromEntries(new FormData(event.currentTarget));
    location.hash = toCheck(check.check, { ...here().parameters, ...chosen, key: chosen.key.trim(), cursor: null });
  };
  const fields = new Set([...check.fields, field].filter(Boolean));
  return el('form.filters', { role: 'search', onchange: apply, onsubmit: apply },
    labelled('Kind', select('kind', kind, [['', 'any'], ...Object.keys(kindMeaning).map((k) => [k, k])])),
    labelled('Field', select('field', field, [['', 'any'], ...[...fields].map((f) => [f, f])])),
    labelled('Key starts with', el('input', { name: 'key', type: 'search', value: key, autocomplete: 'off', spellcheck: 'false' })),
    labelled('State', select('state', state, [['', 'open'], ['resolved', 'resolved'], ['all', 'all']])),
    run && labelled('Run', select('run', run, [['', 'any'], [run, run]])));
}

// The form is rebuilt only when the address says something else than it does, so typing goes on undisturbed.
const agrees = (form, filter) => form && Object.entries(filter).every(([name, wanted]) => (form.elements[name]?.value.trim() ?? '') === (wanted ?? ''));

export function findingsPanel(name) {
  const [controls, results, aside] = [el('div'), el('div', { id: 'findings' }), el('span')];
  const content = card('Findings', aside, controls, results);
  let shown = null;

  async function refresh(check, parameters) {
    const { kind, field, key, state, run, cursor } = parameters;
    const filter = { kind, field, key, state, run };
    const filtered = Object.values(filter).some(Boolean);
    const asked = JSON.stringify([filter, cursor]);
    const moved = asked !== shown;
    const scroll = moved && (shown !== null || filtered) && !controls.contains(document.activeElement);
    shown = asked;
    if (moved && !agrees(controls.firstChild, filter)) controls.replaceChildren(filterForm(check, filter));
    fill(aside, filtered && el('a', { href: toCheck(name, { range: parameters.range }) }, 'Clear filters'));

    const page = await get(`${checkPath(name)}/discrepancies`, { kind, field, state, run, cursor, key_prefix: key, limit: pageSize });
    fill(results,
      page.discrepancies.length > 0 ? findingsTable(name, page.discrepancies) : empty(filtered ? 'No discrepancy fits these filters.' : 'No discrepancy is open.'),
      el('p.pager', {},
        key && el('a', { href: toEntity(name, key) }, 'Compare ', code(key), ' now'),
        cursor && el('a', { href: toCheck(name, { ...parameters, cursor: null }) }, 'First page'),
        page.next_cursor && el('a', { href: toCheck(name, { ...parameters, cursor: page.next_cursor }), rel: 'next' }, 'Next page')));
    if (scroll) content.scrollIntoView();
  }
  return { content, refresh };
}
