// The packaged extension in real VS Code, on the virtual GPU. The tests share one window, in order.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { after, before, test } from 'node:test';
import { build, dapLogs } from '../tools/places';
import { eventually, shows, stageWorkspace, Workbench } from '../tools/workbench';

const folder = stageWorkspace("Ada's work", {
  five: 'cases/five-elements',
  legacy: 'cases/legacy-cmake',
  'talk/talk.cu': 'dap/programs/talk.cu',
  'broken/broken.cu': 'dap/programs/broken.cu',
});
let code: Workbench;
let hasFailed = false;

async function photographFailure(name: string, body: () => Promise<void>): Promise<void> {
  try {
    await body();
  } catch (error) {
    hasFailed = true;
    await code.page.screenshot({ path: path.join(build, 'editor-failures', `${name}.png`) });
    throw error;
  }
}

/** Goes on from where the test before it left the window, so it fails at once if that one has. */
function andThen(name: string, body: () => Promise<void>): void {
  void test(name, async () => {
    assert(!hasFailed, 'the test before this one failed');
    await photographFailure(name, body);
  });
}

function scenario(name: string, body: () => Promise<void>): void {
  void test(name, async () => {
    if (hasFailed) await code.press('Escape');
    if (await code.page.locator('.debug-toolbar').isVisible()) await code.stopDebugging();
    if (hasFailed) await code.command('View: Close All Editor Groups');
    hasFailed = false;
    await photographFailure(name, body);
  });
}

function notification(text: string): ReturnType<Workbench['statusItem']> {
  return code.page.locator('.notification-toast', { hasText: text });
}

before(async () => {
  const log = path.join(dapLogs, 'editor.log');
  fs.mkdirSync(dapLogs, { recursive: true });
  fs.rmSync(log, { force: true });
  code = await Workbench.open(folder, 'five/add.cu', {
    environment: { WARPSTEP_DAP_LOG: log },
    // Its problems would add to those of the builds, which the tests count.
    settings: { 'warpstep.intelliSense': false },
  });
});
after(() => code.close());

scenario('a .cu file gets its lenses and the device', async () => {
  await shows(code.page.locator('.codelens-decoration a'), 'Debug this kernel Run Debug');
  await shows(code.statusItem('warpstep.device'), 'Virtual GPU');
});

scenario('F9 and F5 stop in the kernel of five-elements', async () => {
  await code.goToMarker('five/add.cu', 'BREAK');
  await code.press('F9');
  await code.press('F5');
  await shows(code.variable('i'), '0');
  await shows(code.statusItem('warpstep.focus'), 'block (0,0,0) thread (0,0,0)');
  assert(!fs.existsSync(path.join(folder, '.vscode')));
});

andThen('a click in Grid changes the variables and the inline values', async () => {
  const grid = await code.view('grid');
  await shows(grid.locator('.legend'), '1 running 5 at this line');
  await grid
    .locator('canvas')
    .last()
    .click({ position: { x: 3.5 * 32, y: 16 } });
  await shows(code.variable('i'), '3');
  await shows(code.page.locator('.view-line', { hasText: 'BREAK' }), /a\[i\] = 4, b\[i\] = 40/);
});

andThen('a hover adds to Warp Watch, which marks what changes', async () => {
  await code.clickInHover('BREAK', 'b', 'Add to Warp Watch', /b\[i\]\s=\s40/);
  const watch = await code.view('watch');
  await shows(watch.locator('td'), '0 1 2 3 4 10 20 30 40 50');
  await watch.locator('input').fill('sum[i] * (i < 2)');
  await code.press('Enter');
  await shows(watch.locator('td'), '0 1 2 3 4 10 20 30 40 50 0 0 0 0 0');
  await code.page.locator('.debug-toolbar .codicon-debug-step-over').click();
  await shows(watch.locator('td.changed'), '11 22');
  await watch.locator('input').fill('<b>i</b>');
  await code.press('Enter');
  await shows(watch.locator('th[scope]').last(), /^<b>i<\/b>/);
  await code.command('warpstep: Clear Warp Watch');
});

andThen('Continue ends the program, and its output comes forward', async () => {
  await code.page.locator('.debug-toolbar .codicon-debug-continue').click();
  await shows(code.terminal, /11 22 33 44 55/);
  await code.debuggingEnds();
});

scenario('legacy-cmake stops in its kernel, and the picker moves the focus', async () => {
  await code.goToMarker('legacy/grid_sum.cu', 'BREAK');
  await code.press('F9');
  await code.press('F5');
  await shows(code.variable('at'), '0');
  await code.statusItem('warpstep.focus').click();
  await shows(
    code.page.locator('.quick-input-title'),
    'sumMatrices: 64 × 64 blocks of 16 × 16 threads',
  );
  await code.quickInput.fill('64,2 5,7');
  await shows(code.page.locator('.quick-input-message'), /\(63,63,0\).*(?<!Escape' to cancel\))$/);
  await code.quickInput.fill('3,2 5,7');
  await shows(
    code.page.locator('.quick-input-message'),
    /follows block \(3,2,0\) thread \(5,7,0\)/,
  );
  await code.press('Enter');
  await shows(code.variable('at'), '39989');
});

andThen('Grid works by keyboard', async () => {
  const grid = await code.view('grid');
  await shows(grid.locator('h2').last(), 'Threads of (3,2,0)');
  await grid.locator('canvas').last().focus();
  await code.press('ArrowRight');
  await code.press('Enter');
  await shows(code.variable('at'), '39990');
});

andThen('the array viewer shows, pages and exports a matrix', async () => {
  await code.clickInHover('BREAK', 'right', 'View as Array', /right\[at\]\s=\s79980/);
  const array = await code.view('array');
  await shows(
    array.locator('dl'),
    /1024 × 1024 int32 Minimum 0 at .* Maximum 2097150 at \[1023\]\[1023\]/,
  );
  await array.getByLabel('Row', { exact: true }).fill('39');
  await code.press('Tab');
  await array.getByLabel('Column', { exact: true }).fill('53');
  await code.press('Enter');
  await shows(array.locator('td.focused'), '79978');

  await array.getByLabel('Rows', { exact: true }).fill('2');
  await array.getByLabel('Columns', { exact: true }).fill('3');
  await array.getByLabel('Stride', { exact: true }).fill('side');
  await code.press('Enter');
  await shows(array.locator('td'), '0 2 4 2048 2050 2052');
  await array.getByLabel('Export .csv').click();
  await eventually(() => code.quickInput.inputValue(), /right\.csv$/);
  await code.press('Enter');
  const read = (): Promise<string> => fs.promises.readFile(path.join(folder, 'right.csv'), 'utf8');
  await eventually(() => read().catch(String), '0,2,4 2048,2050,2052');
  await code.stopDebugging();
  await code.command('View: Close All Editor Groups');
});

scenario('a compile error reaches Problems, from Ctrl+Shift+B and from F5', async () => {
  await code.openFile('broken/broken.cu');
  await code.press('Control+Shift+B');
  await shows(code.statusItem('status.problems'), '1 0');
  await code.press('F5');
  await notification('The build failed').getByText('Show Problems').click();
  await shows(
    code.page.locator('.markers-panel .marker-message-line'),
    /^[^[]*undeclared[^[]*\[Ln 4, Col \d+\]$/,
  );
});

scenario('Ctrl+F5 runs a program that reads its input', async () => {
  await code.openFile('talk/talk.cu');
  await code.press('Control+F5');
  await shows(code.terminal, /folder \[/);
  await code.terminal.click({ force: true });
  await code.page.keyboard.type('hello\n');
  await shows(code.terminal, /input \[hello\]/);
  await code.debuggingEnds();
  await shows(code.statusItem('status.problems'), '0 0');
});

scenario("a breakpoint of another program says so, and offers that one's debugging", async () => {
  await code.openFile('talk/talk.cu');
  await code.press('F5');
  await shows(code.terminal, /folder \[[^\]]*\]$/);
  await code.terminal.click({ force: true });
  await code.page.keyboard.type('again\n');
  await notification('could not be set')
    .getByText(/^Debug (add|grid_sum)\.cu$/)
    .waitFor();
  await code.debuggingEnds();
  await code.command('Remove All Breakpoints');
});

scenario('"Debug this kernel" needs no breakpoint', async () => {
  await code.openFile('five/add.cu');
  await code.page.getByRole('button', { name: 'Debug this kernel' }).click();
  await shows(code.statusItem('warpstep.focus'), 'block (0,0,0) thread (0,0,0)');
  await code.stopDebugging();
});

scenario('a cppdbg configuration whose task builds without -G is offered a rebuild', async () => {
  const write = (name: string, content: object): void =>
    fs.writeFileSync(path.join(folder, '.vscode', name), JSON.stringify(content));
  fs.mkdirSync(path.join(folder, '.vscode'));
  const nvcc = execFileSync('which', ['nvcc'], { encoding: 'utf8' }).trim();
  const args = ['-gencode', 'arch=compute_75,code=sm_75', 'five/add.cu', '-o', 'five/app'];
  write('tasks.json', {
    version: '2.0.0',
    tasks: [{ label: 'make', type: 'process', command: nvcc, args }],
  });
  const configuration = {
    name: 'Old one',
    type: 'warpstep',
    request: 'launch',
    preLaunchTask: 'make',
    MIMode: 'gdb',
    program: '${workspaceFolder}/five/app',
    setupCommands: [{ text: '-enable-pretty-printing' }],
  };
  write('launch.json', { version: '0.2.0', configurations: [configuration] });
  write('settings.json', { 'files.associations': { '*.cu': 'cpp' } });
  await shows(code.statusItem('status.editor.mode'), 'C++');
  await shows(code.page.locator('.start-debug-action-item'), /Old one/);
  await code.goToMarker('five/add.cu', 'BREAK');
  await code.press('F9');
  await code.press('F5');
  await code.page.getByText('Rebuild from add.cu').click();
  await shows(code.variable('i'), '0');
  await code.stopDebugging();
});
