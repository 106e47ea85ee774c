// Line icons on a grid of 20 by 20.

const PATHS = {
  map: 'M2.5 5l5-2 5 2 5-2v12l-5 2-5-2-5 2zM7.5 3v12M12.5 5v12',
  vehicle: 'M3.5 14H2V5.5h11L18 10v4h-1.5M7.5 14h5M12 5.5V10h6M3.5 14a2 2 0 104 0 2 2 0 10-4 0'
    + 'M12.5 14a2 2 0 104 0 2 2 0 10-4 0',
  bell: 'M3.5 14.5h13L15 12V8A5 5 0 005 8v4zM8.5 17.5h3',
  fence: 'M3 7l8-4 6 5-2 9-10-2z',
  query: 'M3 4h14l-5.5 6.5V17l-3-2v-4.5z',
  report: 'M4.5 2.5h7l4 4v11h-11zM7.5 14.5v-3M10 14.5v-6M12.5 14.5v-4',
  demand: 'M2.5 14.5l5-5.5 3.5 3 6.5-7M13 5h4.5v4.5',
  grid: 'M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 14.5l2 2L17 12',
  pulse: 'M2 10h3.5L8 4l4 12 2.5-6H18',
  sliders:
    'M3 6h8M15 6h2M3 14h2M9 14h8M11 6a2 2 0 104 0 2 2 0 10-4 0M5 14a2 2 0 104 0 2 2 0 10-4 0',
  person: 'M7 6.5a3 3 0 106 0 3 3 0 10-6 0M4 17a6 5 0 0112 0',
  menu: 'M3 5.5h14M3 10h14M3 14.5h14',
  close: 'M5 5l10 10M15 5L5 15',
  plus: 'M10 4v12M4 10h12',
  minus: 'M4 10h12',
  fit: 'M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4',
  download: 'M10 3v10M6 9l4 4 4-4M4 17h12',
  upload: 'M10 13V3M6 7l4-4 4 4M4 17h12',
  print: 'M5.5 7V3h9v4M5.5 14H3V7h14v7h-2.5M5.5 11.5h9V17h-9z',
  check: 'M4 10.5l4 4 8-9',
  play: 'M6 4l10 6-10 6z',
  pause: 'M7 4v12M13 4v12',
  back: 'M12 4l-6 6 6 6',
  forward: 'M8 4l6 6-6 6',
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  const namespace = 'http://www.w3.org/2000/svg';
  const picture = document.createElementNS(namespace, 'svg');
  picture.setAttribute('viewBox', '0 0 20 20');
  picture.setAttribute('class', 'icon');
  picture.setAttribute('aria-hidden', 'true');
  picture.appendChild(document.createElementNS(namespace, 'path')).setAttribute('d', PATHS[name]);
  return picture;
}
