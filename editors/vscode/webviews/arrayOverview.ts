import type { ArrayElement, ArrayLayout, ArraySummary, ArrayWindow } from '../src/protocol';
import type { ArrayAction } from '../src/views/messages';
import { heatColour, rangeOf, type Range } from './heat';
import { box, element, paintOn, themeColour } from './page';

export function summaryRange({ minimum, maximum }: ArraySummary): Range {
  return rangeOf([minimum?.value ?? '', maximum?.value ?? '']);
}

/** The whole array at a glance: a heat map and statistics, both of which lead into the table. */
export class ArrayOverview {
  private readonly map = element('canvas', {
    role: 'img',
    ariaLabel: 'Heat map',
    title: 'Click to go there',
  });
  private readonly facts = element('dl');
  private described = '';
  readonly root = box('overview', this.map, this.facts);

  constructor(
    private readonly goTo: (row: number, column: number) => void,
    private readonly send: (action: ArrayAction) => void,
  ) {}

  render(layout: ArrayLayout, window: ArrayWindow, summary?: ArraySummary): void {
    this.map.hidden = !summary;
    if (summary) this.draw(layout, window, summary);
    // Making the links anew would take the keyboard's focus from them.
    const described = JSON.stringify([layout, summary && { ...summary, tiles: [] }]);
    if (described === this.described) return;
    this.described = described;
    const shape = `${layout.rows} × ${layout.columns} ${layout.type}`;
    const scan = element(
      'button',
      { onclick: () => this.send({ kind: 'summarise' }) },
      'Read All for a Heat Map',
    );
    this.facts.replaceChildren(
      ...this.fact('Shape', layout.isGuess ? `${shape} (a guess: set rows and columns)` : shape),
      ...(summary ? this.statistics(summary) : this.fact('Large', scan)),
      ...this.fact('Export', this.exportLink('csv'), ' · ', this.exportLink('npy')),
    );
  }

  private fact(name: string, ...value: (Node | string)[]): HTMLElement[] {
    return [element('dt', {}, name), element('dd', {}, ...value)];
  }

  private place({ row, column }: ArrayElement): HTMLElement {
    return element(
      'button',
      { className: 'link', onclick: () => this.goTo(row, column) },
      `[${row}][${column}]`,
    );
  }

  private exportLink(format: 'csv' | 'npy'): HTMLElement {
    const onclick = (): void => this.send({ kind: 'export', format });
    return element(
      'button',
      { className: 'link', ariaLabel: `Export .${format}`, onclick },
      `.${format}`,
    );
  }

  private swatch(text: string, range: Range): HTMLElement {
    const swatch = element('i');
    swatch.style.background = heatColour(text, range);
    return swatch;
  }

  private statistics(summary: ArraySummary): HTMLElement[] {
    const range = summaryRange(summary);
    const located = (
      name: string,
      at?: ArrayElement,
      text = `${at?.value ?? ''} at `,
    ): HTMLElement[] =>
      at
        ? this.fact(name, this.swatch(at.value, range), text, this.place(at))
        : this.fact(name, 'none');
    return [
      ...located('Minimum', summary.minimum),
      ...located('Maximum', summary.maximum),
      ...this.fact('Mean', summary.mean ?? 'none'),
      ...located('NaN', summary.firstNan, `${summary.nans}, first at `),
      ...located('Infinite', summary.firstInfinity, `${summary.infinities}, first at `),
    ];
  }

  private draw({ rows, columns }: ArrayLayout, window: ArrayWindow, summary: ArraySummary): void {
    const context = paintOn(this.map);
    const x = this.map.clientWidth / columns;
    const y = this.map.clientHeight / rows;
    const [width, height] = [x * summary.columnsPerTile, y * summary.rowsPerTile];
    const range = summaryRange(summary);
    const marks: (() => void)[] = [];
    summary.tiles.forEach((tiles, row) =>
      tiles.forEach((text, column) => {
        const fill = (least: number): void => {
          context.fillStyle = heatColour(text, range);
          const [left, top] = [Math.floor(column * width), Math.floor(row * height)];
          context.fillRect(
            left,
            top,
            Math.max(Math.ceil(width), least),
            Math.max(Math.ceil(height), least),
          );
        };
        if (/nan|inf/.test(text)) marks.push(() => fill(4));
        else fill(1);
      }),
    );
    for (const mark of marks) mark();

    this.map.onclick = ({ offsetX, offsetY }) =>
      this.goTo(Math.floor(offsetY / y), Math.floor(offsetX / x));
    if (window.rowCount >= rows && window.columnCount >= columns) return;
    const seenWidth = Math.max(Math.min(window.columnCount, columns) * x, 6);
    const seenHeight = Math.max(Math.min(window.rowCount, rows) * y, 6);
    for (const [colour, lineWidth] of [
      ['editor-background', 3],
      ['foreground', 1],
    ] as const) {
      context.strokeStyle = themeColour(colour);
      context.lineWidth = lineWidth;
      context.strokeRect(
        window.firstColumn * x + 0.5,
        window.firstRow * y + 0.5,
        seenWidth - 1,
        seenHeight - 1,
      );
    }
  }
}
