// Spells numbers, times and record values.
import { el } from './dom.js';

export const count = (n) => n.toLocaleString('en-US');
export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
export const utc = (time) => `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${count(Math.round(seconds / 86400))} days`;
}

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const span = duration(Math.max(60, Math.abs(seconds))).replace(/^\d+ s$/, '1 min');
  let text = seconds < 0 ? `in ${span}` : `${span} ago`;
  if (Math.abs(seconds) < 60) text = seconds < -5 ? 'within a minute' : 'just now';
  return el('time', { datetime: time, title: utc(time) }, text);
}

// What would be invisible, or would reorder its neighbours, shows as its code point.
const unseen = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|(?! )\p{Zs})/u;

export const visible = (text) => text.split(unseen).map((part, i) =>
  (i % 2 ? el('span.unseen', {}, `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}`) : part));

export const code = (text) => (text === '' ? el('i.muted', {}, 'empty') : el('code', {}, visible(text)));

// Shows a value, with the part marked in which it differs from the other side's.
export function value(text, other = null) {
  if (text == null) return el('i.muted', {}, 'null');
  if (other == null || other === text || text === '') return code(text);
  const [a, b] = [[...text], [...other]];
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const part = (from, to) => visible(a.slice(from, to).join(''));
  const end = a.length - tail;
  return el('code', {}, part(0, head), end > head && el('mark', {}, part(head, end)), part(end));
}

export const kindMeaning = {
  different: 'a field differs',
  missing: 'not in the target',
  extra: 'only in the target',
  invalid: 'cannot be mapped',
};

export const fieldName = ({ kind, field, path }) => (path || field ? code(path || field) : el('span.muted', {}, kindMeaning[kind]));
