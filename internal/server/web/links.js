// The page's addresses. All state is in the fragment, so each view can be linked, and keys stay out of proxies' logs.
import { checkPath, query } from './api.js';

export const toCheck = (name, parameters = {}) => `#/${checkPath(name)}${query(parameters)}`;
export const toEntity = (name, key) => `#/${checkPath(name)}/entity?${new URLSearchParams({ key })}`;
export const toRuns = (parameters = {}) => `#/runs${query(parameters)}`;
export const toRun = (id) => `#/runs/${id}`;

export function here() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path, parameters: Object.fromEntries(new URLSearchParams(search)) };
}
