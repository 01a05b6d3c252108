import { indexOf, positionAt, positionText, sizeText } from '../src/coordinates';
import type { BlockState, Grid, ThreadState } from '../src/protocol';
import type { GridAction } from '../src/views/messages';
import { CellMap, type Run } from './cellMap';
import { box, element, sender, show, themeColour } from './page';

type State = BlockState | ThreadState;

const stateNames: Record<State, string> = {
  notStarted: 'not started',
  running: 'running',
  here: 'at this line',
  elsewhere: 'elsewhere',
  barrier: 'at a barrier',
  finished: 'finished',
  faulted: 'faulted',
};

const send = sender<GridAction>();
let grid: Grid | undefined;

function colourOf(state: State): string {
  return themeColour(`warpstep-${state === 'running' ? 'elsewhere' : state}`);
}

function runsOf(ranges: { first: number; count: number; state: State }[]): Run[] {
  const colours = new Map<State, string>();
  return ranges.map(({ first, count, state }) => {
    const colour = colours.get(state) ?? colourOf(state);
    colours.set(state, colour);
    return { first, count, colour, standsOut: state === 'running' };
  });
}

function legendOf(ranges: { count: number; state: State }[]): HTMLElement[] {
  return (Object.keys(stateNames) as State[]).flatMap((state) => {
    const total = ranges.reduce((sum, it) => sum + (it.state === state ? it.count : 0), 0);
    if (total === 0) return [];
    const swatch = element('i');
    swatch.style.background = colourOf(state);
    return [element('span', {}, swatch, `${total.toLocaleString('en')} ${stateNames[state]}`)];
  });
}

function describeBlock(index?: number): void {
  if (!grid) return;
  const { kernel, blocks: ranges } = grid;
  const range = ranges.findLast(({ first }) => first <= (index ?? -1));
  blockTitle.textContent =
    range && index !== undefined
      ? `${positionText(positionAt(index, kernel.gridDim))} ${stateNames[range.state]}`
      : `Blocks: ${sizeText(kernel.gridDim)}`;
}

function describeThread(index?: number): void {
  if (!grid) return;
  const thread = grid.threads[index ?? -1];
  if (!thread || index === undefined) {
    threadTitle.textContent = `Threads of ${positionText(grid.block)}`;
    return;
  }
  const where =
    thread.state === 'elsewhere'
      ? `at ${thread.file ?? ''}:${thread.line ?? ''}`
      : stateNames[thread.state];
  threadTitle.textContent = `${positionText(positionAt(index, grid.kernel.blockDim))} ${where}`;
}

const blockTitle = element('h2', { ariaLive: 'polite' });
const blockLegend = box('legend');
const blocks = new CellMap('Blocks', {
  hover: describeBlock,
  browse(index) {
    describeBlock(index);
    if (grid) send({ kind: 'showBlock', block: positionAt(index, grid.kernel.gridDim) });
  },
  pick(index) {
    if (!grid) return;
    const { focus, gridDim } = grid.kernel;
    send({ kind: 'focus', focus: { ...focus, block: positionAt(index, gridDim) } });
  },
});

const threadTitle = element('h2', { ariaLive: 'polite' });
const threadLegend = box('legend');
const threads = new CellMap('Threads', {
  hover: describeThread,
  browse: describeThread,
  pick(index) {
    if (!grid) return;
    const thread = positionAt(index, grid.kernel.blockDim);
    send({ kind: 'focus', focus: { block: grid.block, thread } });
  },
});

function render(next: Grid): void {
  const { gridDim, blockDim, focus } = next.kernel;
  const focusedBlock = indexOf(focus.block, gridDim);
  const focusedThread = indexOf(focus.thread, blockDim);
  const hasMoved = JSON.stringify(next.kernel) !== JSON.stringify(grid?.kernel);
  const isBrowsing = !hasMoved && document.activeElement === blocks.canvas;
  grid = next;
  if (hasMoved) threads.cursor = focusedThread;
  if (!isBrowsing) {
    blocks.cursor = indexOf(next.block, gridDim);
    describeBlock();
  }
  describeThread();

  const threadRanges = next.threads.map(({ state }, first) => ({ first, count: 1, state }));
  blockLegend.replaceChildren(...legendOf(next.blocks));
  threadLegend.replaceChildren(...legendOf(threadRanges));
  blocks.show({ size: gridDim, runs: runsOf(next.blocks), focused: focusedBlock });
  const focused = indexOf(next.block, gridDim) === focusedBlock ? focusedThread : undefined;
  threads.show({ size: blockDim, runs: runsOf(threadRanges), focused });
}

show({
  root: element(
    'main',
    { className: 'grid' },
    blockTitle,
    blocks.canvas,
    blockLegend,
    threadTitle,
    threads.canvas,
    threadLegend,
  ),
  render,
});
