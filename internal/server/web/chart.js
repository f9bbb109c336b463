// Draws drift over time: open discrepancies as a line, and under it what each period opened and resolved.
import { el, svg } from './dom.js';
import { count, utc } from './format.js';

export const ranges = [
  { id: '1h', resolution: 'minute', from: '-1h' },
  { id: '24h', resolution: 'hour', from: '-24h' },
  { id: '7d', resolution: 'hour', from: '-7d' },
  { id: '90d', resolution: 'day', from: '-90d' },
  { id: '1y', resolution: 'week', from: '-365d' },
];

const [left, right, lineTop, lineBottom, barAxis, barReach, height] = [44, 8, 10, 140, 182, 28, 234];
const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });

// The store keeps what changed, so the number open is counted back from the present.
function withOpen(periods, openNow) {
  let open = openNow;
  return periods.toReversed().map((period) => {
    const point = { ...period, open: Math.max(0, open) };
    open -= period.opened - period.resolved;
    return point;
  }).reverse();
}

// The next round number that is even, so that the middle line has a whole label too.
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 2)));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => Math.round(step * unit)).find((top) => top >= n && top % 2 === 0);
}

function tick(period, resolution, periods) {
  const text = utc(period);
  return resolution === 'minute' || (resolution === 'hour' && periods < 48) ? text.slice(11, 16) : text.slice(5, 10);
}

function openLine(points, x, width) {
  const top = ceiling(Math.max(...points.map((p) => p.open)));
  const y = (n) => lineBottom - (n / top) * (lineBottom - lineTop);
  const line = points.map((p, i) => `${x(i + 0.5)},${y(p.open)}`).join(' ');
  return [
    [0, top / 2, top].map((n) => [
      svg('line', { class: 'grid', x1: left, x2: width - right, y1: y(n), y2: y(n) }),
      svg('text', { x: left - 8, y: y(n) + 4, 'text-anchor': 'end' }, compact.format(n))]),
    svg('polygon', { class: 'area', points: `${x(0.5)},${lineBottom} ${line} ${x(points.length - 0.5)},${lineBottom}` }),
    svg('polyline', { class: 'line', points: line }),
  ];
}

function changeBars(points, x, width) {
  const most = Math.max(1, ...points.map((p) => Math.max(p.opened, p.resolved)));
  const size = (n) => Math.max(1.5, (n / most) * barReach);
  const bar = (i, kind, y, n) => n > 0 && svg('rect', { class: kind, x: x(i + 0.15), width: x(0.7) - left, y, height: size(n) });
  return [
    svg('line', { class: 'grid', x1: left, x2: width - right, y1: barAxis, y2: barAxis }),
    svg('text', { x: left - 8, y: barAxis - barReach + 8, 'text-anchor': 'end' }, `+${compact.format(most)}`),
    points.map((p, i) => [bar(i, 'opened', barAxis - size(p.opened), p.opened), bar(i, 'resolved', barAxis, p.resolved)]),
  ];
}

export function driftChart({ resolution, periods }, openNow, room) {
  const width = Math.max(room, 280);
  const points = withOpen(periods, openNow);
  const x = (i) => left + (i / points.length) * (width - left - right);
  const every = Math.ceil(points.length / Math.floor(width / 90));
  const describe = (p) => `${utc(p.period)}\n${count(p.open)} open; ${count(p.opened)} opened, ${count(p.resolved)} resolved, ${count(p.checked)} checked`;
  const label = `Open discrepancies went from ${count(points[0].open)} to ${count(openNow)} since ${utc(points[0].period)}`;
  return [
    svg('svg', { class: 'chart', viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label },
      openLine(points, x, width), changeBars(points, x, width),
      points.map((p, i) => [
        i % every === 0 && x(i + 0.5) < width - 24 &&
          svg('text', { x: x(i + 0.5), y: height - 6, 'text-anchor': 'middle' }, tick(p.period, resolution, points.length)),
        svg('rect', { class: 'hover', x: x(i), width: x(1) - left, y: 0, height: barAxis + barReach }, svg('title', {}, describe(p)))])),
    el('p.legend', {}, el('span.line', {}, 'open'), el('span.opened', {}, 'opened'), el('span.resolved', {}, 'resolved'), `by ${resolution}, UTC`),
  ];
}
