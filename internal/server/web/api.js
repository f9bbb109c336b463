// Calls the REST routes. The token lives in this tab's session storage, and travels only in a header.

export const token = {
  get: () => sessionStorage.getItem('token'),
  set: (value) => sessionStorage.setItem('token', value),
  clear: () => sessionStorage.removeItem('token'),
};

// Leaves out what is empty.
export function query(parameters) {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== '')).toString();
  return text && `?${text}`;
}

async function call(method, path, body) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  if (body) headers['Content-Type'] = 'application/json';
  const response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error('The server does not answer.');
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export const get = (path, parameters = {}) => call('GET', path + query(parameters));
export const post = (path, body) => call('POST', path, body);
export const checkPath = (name) => `checks/${encodeURIComponent(name)}`;
