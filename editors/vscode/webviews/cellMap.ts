import { countOf } from '../src/coordinates';
import type { Dim3 } from '../src/protocol';
import { arrows, clamp, element, paintOn, themeColour } from './page';

/** Consecutive cells of one colour. */
export interface Run {
  first: number;
  count: number;
  colour: string;
  /** Drawn larger than life when zoomed out, so that one block in a million still shows. */
  standsOut?: boolean;
}

export interface Cells {
  size: Dim3;
  runs: Run[];
  focused?: number;
}

export interface CellEvents {
  /** The mouse is over a cell, or has left. */
  hover(index?: number): void;
  /** The keyboard has moved the cursor. */
  browse(index: number): void;
  pick(index: number): void;
}

const largestCell = 32;

/** A zoomable map of blocks or threads. Drawing costs by the run, however many cells there are. */
export class CellMap {
  readonly canvas: HTMLCanvasElement;
  cursor = 0;
  private cells: Cells = { size: [1, 1, 1], runs: [] };
  private columns = 1;
  private zoom = 1;
  private left = 0;
  private top = 0;

  constructor(
    name: string,
    private readonly events: CellEvents,
  ) {
    this.canvas = element('canvas', {
      tabIndex: 0,
      role: 'application',
      ariaLabel: `${name}. Arrows move, Enter follows, plus and minus zoom.`,
      onkeydown: (event) => this.onKey(event),
      onfocus: () => this.draw(),
      onblur: () => this.draw(),
      onmouseleave: () => events.hover(),
    });
    this.listenToMouse();
  }

  show(cells: Cells): void {
    if (String(cells.size) !== String(this.cells.size)) this.zoom = 1;
    this.cells = cells;
    this.columns = this.chooseColumns();
    this.cursor = Math.min(this.cursor, this.count - 1);
    this.revealCursor();
  }

  private get count(): number {
    return countOf(this.cells.size);
  }

  private get cell(): number {
    return this.fittingCell(this.columns) * this.zoom;
  }

  private fittingCell(columns: number): number {
    const { clientWidth, clientHeight } = this.canvas;
    const rows = Math.ceil(this.count / columns);
    return Math.min(largestCell, clientWidth / columns, clientHeight / rows) || 1;
  }

  /** x across and y down; but a long, thin shape is wrapped at a power of two. */
  private chooseColumns(): number {
    const [x, y, z] = this.cells.size;
    let wrapped = 1;
    for (let columns = 2; columns < 2 * this.count; columns *= 2) {
      if (this.fittingCell(columns) >= this.fittingCell(wrapped)) wrapped = columns;
    }
    const tolerance = y * z > 1 ? 3 : 1;
    return this.fittingCell(x) * tolerance >= this.fittingCell(wrapped) ? x : wrapped;
  }

  private corner(index: number): [number, number] {
    const { cell, columns } = this;
    return [(index % columns) * cell - this.left, Math.floor(index / columns) * cell - this.top];
  }

  private indexAt({ offsetX, offsetY }: MouseEvent): number | undefined {
    const column = Math.floor((offsetX + this.left) / this.cell);
    const index = Math.floor((offsetY + this.top) / this.cell) * this.columns + column;
    return column >= 0 && column < this.columns && index >= 0 && index < this.count
      ? index
      : undefined;
  }

  private panBy(x: number, y: number): void {
    const { cell, columns, canvas } = this;
    this.left = clamp(this.left + x, 0, columns * cell - canvas.clientWidth);
    this.top = clamp(this.top + y, 0, Math.ceil(this.count / columns) * cell - canvas.clientHeight);
    this.draw();
  }

  private zoomAbout(factor: number, x: number, y: number): void {
    const before = this.zoom;
    this.zoom = clamp(before * factor, 1, largestCell / this.fittingCell(this.columns));
    const growth = this.zoom / before - 1;
    this.panBy((this.left + x) * growth, (this.top + y) * growth);
  }

  private revealCursor(): void {
    const [x, y] = this.corner(this.cursor);
    const { clientWidth, clientHeight } = this.canvas;
    this.panBy(x - clamp(x, 0, clientWidth - this.cell), y - clamp(y, 0, clientHeight - this.cell));
  }

  private listenToMouse(): void {
    let dragged = 0;
    this.canvas.onmousedown = () => (dragged = 0);
    this.canvas.onmousemove = (event) => {
      if (event.buttons === 1) {
        dragged += Math.hypot(event.movementX, event.movementY);
        this.panBy(-event.movementX, -event.movementY);
      }
      this.events.hover(this.indexAt(event));
    };
    this.canvas.onclick = (event) => {
      const index = this.indexAt(event);
      if (index !== undefined && dragged < 5) this.events.pick((this.cursor = index));
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoomAbout(2 ** (-event.deltaY / 200), event.offsetX, event.offsetY);
    };
  }

  private onKey(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const page = 16 * this.columns;
    const jumps: Record<string, number> = {
      Home: -Infinity,
      End: Infinity,
      PageUp: -page,
      PageDown: page,
    };
    const arrow = arrows[event.key];
    const step = arrow ? arrow[0] + arrow[1] * this.columns : jumps[event.key];
    if (step !== undefined) {
      const next = clamp(this.cursor + step, 0, this.count - 1);
      if (!arrow || next === this.cursor + step) this.cursor = next;
      this.revealCursor();
      this.events.browse(this.cursor);
    } else if (event.key === 'Enter' || event.key === ' ') {
      this.events.pick(this.cursor);
    } else if (['+', '=', '-'].includes(event.key)) {
      this.zoomAbout(event.key === '-' ? 0.5 : 2, ...this.corner(this.cursor));
      this.revealCursor();
    } else {
      return;
    }
    event.preventDefault();
  }

  private draw(): void {
    const context = paintOn(this.canvas);
    const { runs, focused } = this.cells;
    for (const run of runs) if (!run.standsOut) this.fill(context, run, 0);
    for (const run of runs) if (run.standsOut) this.fill(context, run, 3);
    this.separateCells(context);
    if (this.cursor !== focused) this.outline(context, this.cursor, 'focusBorder');
    if (focused !== undefined) this.outline(context, focused, 'foreground');
  }

  /** A run is the rest of one row, some whole rows, and the start of another. */
  private fill(
    context: CanvasRenderingContext2D,
    { first, count, colour }: Run,
    least: number,
  ): void {
    const { cell, columns } = this;
    context.fillStyle = colour;
    for (let index = first; index < first + count;) {
      const rest = first + count - index;
      const width = Math.min(rest, columns - (index % columns));
      const rows = width === columns ? Math.floor(rest / columns) : 1;
      const [x, y] = this.corner(index);
      const [left, top] = [Math.round(x), Math.round(y)];
      const [right, bottom] = [Math.round(x + width * cell), Math.round(y + rows * cell)];
      context.fillRect(left, top, Math.max(right - left, least), Math.max(bottom - top, least));
      index += width * rows;
    }
  }

  private separateCells(context: CanvasRenderingContext2D): void {
    const { cell, canvas } = this;
    if (cell < 4) return;
    const gap = cell < 16 ? 1 : 2;
    for (let x = cell - (this.left % cell); x <= canvas.clientWidth + gap; x += cell) {
      context.clearRect(Math.round(x) - gap, 0, gap, canvas.clientHeight);
    }
    for (let y = cell - (this.top % cell); y <= canvas.clientHeight + gap; y += cell) {
      context.clearRect(0, Math.round(y) - gap, canvas.clientWidth, gap);
    }
  }

  private outline(context: CanvasRenderingContext2D, index: number, colour: string): void {
    const [x, y] = this.corner(index);
    const side = Math.max(Math.round(this.cell) - 1, 9);
    const margin = Math.max(side - this.cell, 0) / 2;
    const [left, top] = [Math.round(x - margin), Math.round(y - margin)];
    context.lineWidth = 2;
    context.strokeStyle = themeColour(colour);
    context.strokeRect(left + 1, top + 1, side - 2, side - 2);
    context.lineWidth = 1;
    context.strokeStyle = themeColour('editor-background');
    context.strokeRect(left + 2.5, top + 2.5, side - 5, side - 5);
  }
}
