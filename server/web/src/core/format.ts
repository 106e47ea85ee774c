// Numbers and times for people, in the browser's locale and time zone. Times are Unix seconds.

export const NOTHING = '–';
export const MINUTE = 60, HOUR = 3600, DAY = 86_400;
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

type Maybe = number | null | undefined;

export function now(): number {
  return Date.now() / 1000;
}

const numberFormats = new Map<number | undefined, Intl.NumberFormat>();

/** With just `digits` decimals; by default with up to two, and fewer as it grows. */
export function number(value: Maybe, digits?: number): string {
  if (value == null) return NOTHING;
  const format = numberFormats.get(digits) ?? new Intl.NumberFormat(undefined, {
    minimumFractionDigits: digits ?? 0, maximumFractionDigits: digits ?? 6,
  });
  numberFormats.set(digits, format);
  const size = Math.abs(value);
  const rounded = size < 1 && digits === undefined ? value.toPrecision(2)
    : value.toFixed(digits ?? (size >= 100 ? 0 : size >= 10 ? 1 : 2));
  return format.format(Number(rounded) + 0); // adding 0 takes the sign off -0
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${number(amount)} ${amount === 1 ? noun : plural}`;
}

export function bytes(size: Maybe): string {
  if (size == null) return NOTHING;
  const step = Math.min(4, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${number(Number((size / 1000 ** step).toPrecision(3)))}\u00a0${' kMGT'[step]?.trim()}B`;
}

export function duration(seconds: Maybe): string {
  if (seconds == null) return NOTHING;
  if (seconds > 0 && seconds < 1) return `${number(seconds * 1000)}\u00a0ms`;
  if (seconds < 90) return `${number(seconds, seconds < 10 ? undefined : 0)}\u00a0s`;
  const minutes = Math.round(seconds / MINUTE);
  if (minutes < 60) return `${minutes}\u00a0min`;
  if (seconds >= 2 * DAY) return `${Math.round(seconds / DAY)}\u00a0days`;
  return `${Math.floor(minutes / 60)}\u00a0h${minutes % 60 ? ` ${minutes % 60}\u00a0min` : ''}`;
}

export function ago(time: Maybe): string {
  if (!time) return 'never';
  const age = now() - time;
  return age < 5 ? 'just now' : `${duration(age < HOUR ? Math.round(age) : HOUR *
    Math.round(age / HOUR))} ago`;
}

function timeFormat(options: Intl.DateTimeFormatOptions): (time: Maybe) => string {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => (time == null ? NOTHING : format.format(time * 1000));
}

const HOUR_MINUTE = { hour: 'numeric', minute: '2-digit' } as const;
const MONTH_DAY = { month: 'short', day: 'numeric' } as const;

export const clock = timeFormat(HOUR_MINUTE);
export const clockExact = timeFormat({ ...HOUR_MINUTE, second: '2-digit' });
export const clockFine = timeFormat({
  ...HOUR_MINUTE, second: '2-digit', fractionalSecondDigits: 2,
});
export const day = timeFormat(MONTH_DAY);
export const date = timeFormat({ ...MONTH_DAY, year: 'numeric' });
const dayAndClock = timeFormat({ ...MONTH_DAY, ...HOUR_MINUTE });
const dateAndClock = timeFormat({ ...MONTH_DAY, ...HOUR_MINUTE, year: 'numeric' });

/** With the year only where it is another. */
export function dateTime(time: Maybe): string {
  const isThisYear = new Date((time ?? 0) * 1000).getFullYear() === new Date().getFullYear();
  return isThisYear ? dayAndClock(time) : dateAndClock(time);
}

/** As an input of type datetime-local holds it. Its first ten characters are the date. */
export function localIso(time: number): string {
  const offsetS = new Date(time * 1000).getTimezoneOffset() * MINUTE;
  return new Date((time - offsetS) * 1000).toISOString().slice(0, 16);
}

export function fromLocalIso(text: string): number | undefined {
  return text ? new Date(text.length > 10 ? text : `${text}T00:00`).getTime() / 1000 : undefined;
}

/** For the server's messages. One that starts with a setting's or file's name stays as it is. */
export function capitalised(message: string): string {
  return message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

/** "harsh_braking" gives "Harsh braking". */
export function sentence(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');
}

export function place(lat: Maybe, lon: Maybe): string {
  return lat == null || lon == null ? NOTHING : `${lat.toFixed(5)}, ${lon.toFixed(5)}`;
}
