import { get, token } from './api.js';
import { attempt, complaint, el, labelled } from './dom.js';

export function signInView(proceed) {
  const input = el('input', { type: 'password', id: 'token', required: true, autofocus: true, autocomplete: 'current-password' });
  const problem = complaint();
  const onsubmit = attempt(problem, async () => {
    token.set(input.value.trim());
    try {
      await get('checks');
    } catch (error) {
      token.clear();
      input.select();
      throw error.status === 401 ? new Error('That is not this server’s token.') : error;
    }
    proceed();
  });
  return {
    title: 'Sign in',
    content: el('form.card.sign-in', { onsubmit },
      el('h1', {}, 'Sign in'),
      el('p.muted', {}, 'Enter the server’s CROSSCHECK_TOKEN. This tab keeps it until you close it.'),
      labelled('Token', input), el('button.primary', {}, 'Sign in'), problem),
  };
}
