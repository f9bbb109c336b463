// Follows the system's light or dark setting, unless the button has chosen the other.

const system = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (system.matches ? 'dark' : 'light');
const chosen = () => localStorage.getItem('theme') ?? systemTheme();
const other = () => (chosen() === 'dark' ? 'light' : 'dark');

export function setUpTheme(button) {
  const apply = () => {
    document.documentElement.dataset.theme = chosen();
    button.textContent = other() === 'dark' ? 'Dark' : 'Light';
    button.ariaLabel = `Switch to the ${other()} theme`;
  };
  button.addEventListener('click', () => {
    if (other() === systemTheme()) localStorage.removeItem('theme');
    else localStorage.setItem('theme', other());
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
