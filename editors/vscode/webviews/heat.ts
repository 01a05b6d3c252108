// Colours for numbers.

import { clamp } from './page';

export interface Range {
  least: number;
  most: number;
}

/** From dark blue through teal to yellow, ever lighter, so that the order shows without hue. */
const stops = [
  [45, 50, 120],
  [40, 115, 150],
  [60, 170, 130],
  [170, 205, 80],
  [250, 230, 90],
] as const;

export const nanColour = '#e5484d';
export const infinityColour = '#c93fd1';

/** Nothing for "nan", "inf", "-inf" and the empty text of unreadable memory. */
export function finite(text: string): number | undefined {
  return text !== '' && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

export function rangeOf(texts: string[]): Range {
  const numbers = texts.flatMap((text) => finite(text) ?? []);
  return { least: Math.min(...numbers), most: Math.max(...numbers) };
}

export function heatColour(text: string, { least, most }: Range, opacity = 1): string {
  const value = finite(text);
  if (value === undefined)
    return text === '' ? 'transparent' : text === 'nan' ? nanColour : infinityColour;
  const place =
    (most > least ? clamp((value - least) / (most - least), 0, 1) : 0) * (stops.length - 1);
  const [below, above] = [
    stops[Math.floor(place)] ?? stops[0],
    stops[Math.ceil(place)] ?? stops[0],
  ];
  const mix = (channel: 0 | 1 | 2): number =>
    Math.round(below[channel] + (above[channel] - below[channel]) * (place % 1));
  return `rgb(${mix(0)} ${mix(1)} ${mix(2)} / ${opacity})`;
}
