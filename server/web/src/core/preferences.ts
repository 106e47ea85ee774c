// Theme and units, which each browser keeps for itself.

import { redraw } from './page';

const darkSystem = matchMedia('(prefers-color-scheme: dark)');

export function preference(name: 'theme' | 'units'): string {
  return localStorage.getItem(name) ?? (name === 'theme' ? 'system' : 'metric');
}

export function applyTheme(): void {
  const theme = preference('theme');
  const isDark = theme === 'system' ? darkSystem.matches : theme === 'dark';
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
}

export function setPreference(name: 'theme' | 'units', value: string): void {
  localStorage.setItem(name, value);
  applyTheme();
  redraw();
}

darkSystem.addEventListener('change', () => setPreference('theme', preference('theme')));
