// Chooses the view for the address, and keeps it fresh.
//
// A view returns {title, content, refresh}. refresh(parameters) loads and shows its data,
// and may return the milliseconds until the next. It is also called when only the parameters change.
import { token } from './api.js';
import { checkView } from './check.js';
import { checksView } from './checks.js';
import { el, empty } from './dom.js';
import { entityView } from './entity.js';
import { utc } from './format.js';
import { here } from './links.js';
import { runView } from './run.js';
import { runsView } from './runs.js';
import { signInView } from './signin.js';
import { setUpTheme } from './theme.js';

const refreshInterval = 10_000;
const routes = [
  [/^$/, checksView],
  [/^checks\/([\w.-]+)$/, checkView],
  [/^checks\/([\w.-]+)\/entity$/, entityView],
  [/^runs$/, runsView],
  [/^runs\/(\d+)$/, runView],
  [/^/, () => ({ title: 'Not found', content: [el('h1', {}, 'Not found'), empty('This address names no page.')] })],
];

const main = document.getElementById('main');
const trouble = document.getElementById('trouble');
const signOut = document.getElementById('sign-out');
let current = null;
let timer;

function show(view, path) {
  current = { ...view, path, queue: Promise.resolve() };
  document.title = `${view.title} · crosscheck`;
  trouble.hidden = true;
  signOut.hidden = !token.get();
  main.classList.remove('stale');
  main.replaceChildren(el('div.view', {}, view.content));
  (main.querySelector('[autofocus]') ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
  for (const link of document.querySelectorAll('.top nav a')) {
    link.ariaCurrent = (link.hash === '#/runs') === here().path.startsWith('runs') ? 'page' : null;
  }
}

function navigate() {
  const { path } = here();
  if (current?.path !== path) {
    const [pattern, view] = routes.find(([candidate]) => candidate.test(path));
    show(view(path.match(pattern)[1], refresh), path);
  }
  refresh();
}

// Loads run one after another, so that a slow old answer cannot replace a newer one.
function refresh() {
  const view = current;
  clearTimeout(timer);
  if (view.refresh) view.queue = view.queue.then(() => view === current && load(view));
}

async function load(view) {
  let wait = refreshInterval;
  let failure = null;
  try {
    wait = (await view.refresh(here().parameters)) ?? wait;
    view.loadedAt = new Date();
  } catch (error) {
    failure = error;
  }
  if (view !== current) return;
  clearTimeout(timer);
  if (failure?.status === 401) {
    token.clear();
    show(signInView(navigate), null);
    return;
  }
  trouble.hidden = !failure;
  main.classList.toggle('stale', Boolean(failure));
  if (failure) trouble.textContent = failure.message + (view.loadedAt ? ` What you see is from ${utc(view.loadedAt)}.` : '');
  if (Number.isFinite(wait) && !document.hidden) timer = setTimeout(refresh, wait);
}

signOut.addEventListener('click', () => {
  token.clear();
  show(signInView(navigate), null);
});
addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
setUpTheme(document.getElementById('theme'));
navigate();
