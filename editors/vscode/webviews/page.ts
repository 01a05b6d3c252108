// What all webviews share. Text only ever enters the page as text nodes.

import type { Update } from '../src/views/messages';

const api = acquireVsCodeApi();

type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function box(className: string, ...children: Child[]): HTMLDivElement {
  return element('div', { className }, ...children);
}

export function classes(flags: Record<string, boolean | undefined>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(' ');
}

/** A theme colour, such as "editor-foreground", for a canvas. */
export function themeColour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--vscode-${name}`);
}

/** Sizes a canvas's pixels to its place on the page, which also clears it. */
export function paintOn(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext('2d');
  if (!context) throw new Error('no canvas');
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** The columns and rows that each arrow key moves by. */
export const arrows: Record<string, [number, number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export interface View<Content> {
  root: HTMLElement;
  /** Also called when the size or the theme changes. */
  render(content: Content): void;
}

// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Checks the callers.
export function sender<Action>(): (action: Action) => void {
  return (action) => api.postMessage(action);
}

export function show<Content>(view: View<Content>): void {
  const notice = element('p', { className: 'notice', role: 'status' });
  let shown: Content | undefined;
  const render = (): void => {
    view.root.hidden = !shown;
    if (shown) view.render(shown);
  };
  document.body.append(notice, view.root);
  window.addEventListener('message', ({ data }: MessageEvent<Update<Content>>) => {
    shown = data.notice ? undefined : (data.content ?? shown);
    notice.textContent = data.notice ?? (shown ? '' : 'The program is running.');
    view.root.ariaBusy = String(!data.content);
    render();
  });
  window.addEventListener('resize', render);
  new MutationObserver(render).observe(document.documentElement, { attributeFilter: ['style'] });
  render();
  api.postMessage('ready');
}
