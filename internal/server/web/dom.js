// Builds the page. Strings only ever become text nodes or attribute values, never markup.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value === true) node.setAttribute(name, '');
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null && child !== '');

// el('a.quiet', {href}, 'text')
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag), { class: classes.join(' ') || null, ...attributes }, children);
}

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// Replaces what a region shows. Parts that are the same stay, and so do a selection and the focus.
export function fill(region, ...children) {
  const fresh = el('div', {}, children);
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  patch(region, fresh);
  if (focused && !focused.isConnected) {
    const twin = [...region.querySelectorAll('a')].find((a) => a.href === focused.href);
    (twin ?? region.querySelector('button'))?.focus({ preventScroll: true });
  }
}

function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  if (old.childNodes.length !== wanted.length) return old.replaceChildren(...wanted);
  [...old.childNodes].forEach((child, i) => {
    if (child.isEqualNode(wanted[i])) return;
    // A button's listener does not show in a comparison, so a changed button is replaced whole.
    const sameShell = child.nodeName !== 'BUTTON' && child.cloneNode().isEqualNode(wanted[i].cloneNode());
    if (sameShell) patch(child, wanted[i]);
    else child.replaceWith(wanted[i]);
  });
}

// columns: [heading, (row) => cell, class]. The headings label the cells on narrow screens.
export function table(columns, rows, rowClass = () => null) {
  return el('table', {},
    el('thead', {}, el('tr', {}, columns.map(([heading, , kind]) => el('th', { scope: 'col', class: kind }, heading)))),
    el('tbody', {}, rows.map((row) => el('tr', { class: rowClass(row) },
      columns.map(([heading, cell, kind]) => el('td', { class: kind, 'data-label': heading }, el('div', {}, cell(row))))))));
}

export const card = (title, aside, ...body) =>
  el('section.card', { 'aria-label': title }, el('header', {}, el('h2', {}, title), aside), body);

export const badge = (tone, text = tone) => el(`span.badge.${tone}`, {}, text);
export const empty = (text) => el('p.empty', {}, text);
export const facts = (...pairs) => el('dl.facts', {}, pairs.filter(Boolean).map(([name, value]) => el('div', {}, el('dt', {}, name), el('dd', {}, value))));
export const labelled = (text, control) => el('label', {}, el('span', {}, text), control);

export const select = (name, chosen, options) =>
  el('select', { name }, options.map(([value, text]) => el('option', { value, selected: value === chosen }, text)));

// Wraps an action: it runs once at a time, and what goes wrong shows in the complaint.
export function attempt(complaint, action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    complaint.textContent = '';
    try {
      await action();
    } catch (error) {
      complaint.textContent = error.message;
    } finally {
      busy = false;
    }
  };
}

export const complaint = () => el('p.complaint', { role: 'alert' });
