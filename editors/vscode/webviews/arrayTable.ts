import type { ArrayPage, ArrayWindow } from '../src/protocol';
import { finite, heatColour, type Range } from './heat';
import { arrows, box, clamp, classes, element } from './page';

/** As in style.css. */
const rowHeight = 22;

/** The part of an array that fits on the page. Moving the cursor past its edge asks for another. */
export class ArrayTable {
  private readonly table = element('table', { role: 'presentation' });
  private readonly ruler = element('span', { className: 'ruler' }, '0');
  readonly root = box('cells', this.table, this.ruler);
  cursor = { row: 0, column: 0 };
  private shown?: { page: ArrayPage; window: ArrayWindow; range: Range };
  private wanted: ArrayWindow = { firstRow: 0, firstColumn: 0, rowCount: 1, columnCount: 1 };
  /** In characters. It only grows, so that columns do not jump about while scrolling. */
  private widest = 0;

  constructor(
    private readonly ask: (window: ArrayWindow) => void,
    private readonly onCursor: (value?: string) => void,
  ) {
    Object.assign(this.root, {
      tabIndex: 0,
      role: 'application',
      ariaLabel: 'Elements. Arrows, Page Up, Page Down, Home and End move.',
    });
    this.root.onkeydown = (event) => this.onKey(event);
    this.root.onwheel = (event) => {
      event.preventDefault();
      const [across, down] = event.shiftKey
        ? [event.deltaX + event.deltaY, 0]
        : [event.deltaX, event.deltaY];
      const steps = (pixels: number, size: number): number =>
        Math.sign(pixels) * Math.round(Math.abs(pixels) / size + 0.4);
      this.scrollTo(
        this.wanted.firstRow + steps(down, 40),
        this.wanted.firstColumn + steps(across, 100),
      );
    };
  }

  reset(): void {
    this.widest = 0;
  }

  render(page: ArrayPage, window: ArrayWindow, range: Range): void {
    this.shown = { page, window, range };
    const lengths = page.values.flat().map(({ length }) => length);
    this.widest = Math.max(this.widest, String(page.layout.columns).length, 3, ...lengths);
    this.scrollTo(this.wanted.firstRow, this.wanted.firstColumn);
  }

  /** Moves the cursor, and the window only as far as that needs. */
  goTo(row: number, column: number): void {
    if (!this.shown) return;
    const { rows, columns } = this.shown.page.layout;
    this.cursor = {
      row: (row = clamp(row, 0, rows - 1)),
      column: (column = clamp(column, 0, columns - 1)),
    };
    const { firstRow, firstColumn, rowCount, columnCount } = this.wanted;
    this.scrollTo(
      clamp(firstRow, row - rowCount + 1, row),
      clamp(firstColumn, column - columnCount + 1, column),
    );
  }

  private widthOf(characters: number): number {
    return Math.ceil(characters * this.ruler.getBoundingClientRect().width) + 12;
  }

  private scrollTo(row: number, column: number): void {
    if (!this.shown) return;
    const { rows, columns } = this.shown.page.layout;
    const room = this.root.clientWidth - this.widthOf(String(rows).length);
    const rowCount = clamp(Math.floor(this.root.clientHeight / rowHeight) - 1, 1, 200);
    const columnCount = clamp(Math.floor(room / this.widthOf(this.widest)), 1, 200);
    const firstRow = clamp(row, 0, rows - rowCount);
    const firstColumn = clamp(column, 0, columns - columnCount);
    const window = { firstRow, firstColumn, rowCount, columnCount };
    if (JSON.stringify(window) !== JSON.stringify(this.wanted)) this.ask((this.wanted = window));
    this.cursor = {
      row: clamp(this.cursor.row, firstRow, Math.min(firstRow + rowCount, rows) - 1),
      column: clamp(
        this.cursor.column,
        firstColumn,
        Math.min(firstColumn + columnCount, columns) - 1,
      ),
    };
    this.draw(this.shown.page, this.shown.window, this.shown.range);
  }

  private draw(
    { values, layout }: ArrayPage,
    { firstRow, firstColumn }: ArrayWindow,
    range: Range,
  ): void {
    const heading = (text: string, characters: number): HTMLElement => {
      const cell = element('th', {}, text);
      cell.style.width = `${this.widthOf(characters)}px`;
      return cell;
    };
    const cell = (text: string, row: number, column: number): HTMLElement => {
      const focused = row === this.cursor.row && column === this.cursor.column;
      const special = text !== '' && finite(text) === undefined;
      const made = element(
        'td',
        { className: classes({ focused, special, inactive: !text }) },
        text || '?',
      );
      made.style.background = heatColour(text, range, 0.35);
      made.onmousedown = () => {
        this.root.focus();
        this.goTo(row, column);
        return false;
      };
      return made;
    };
    const numbers = (values[0] ?? []).map((_, at) => heading(`${firstColumn + at}`, this.widest));
    this.table.replaceChildren(
      element('tr', {}, heading('', String(layout.rows).length), ...numbers),
      ...values.map((texts, at) => {
        const cells = texts.map((text, column) => cell(text, firstRow + at, firstColumn + column));
        return element('tr', {}, element('th', {}, `${firstRow + at}`), ...cells);
      }),
    );
    this.onCursor(values[this.cursor.row - firstRow]?.[this.cursor.column - firstColumn]);
  }

  private onKey(event: KeyboardEvent): void {
    const { rowCount, columnCount } = this.wanted;
    const far = event.ctrlKey ? Infinity : 0;
    const jumps: typeof arrows = {
      PageUp: event.shiftKey ? [-columnCount, 0] : [0, -rowCount],
      PageDown: event.shiftKey ? [columnCount, 0] : [0, rowCount],
      Home: [-Infinity, -far],
      End: [Infinity, far],
    };
    const step = arrows[event.key] ?? jumps[event.key];
    if (!step) return;
    event.preventDefault();
    this.goTo(this.cursor.row + step[1], this.cursor.column + step[0]);
  }
}
