// VS Code's own debugging controls, with warpstep behind them.

import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { build, checkout } from '../tools/places';
import { eventually, shows, stageWorkspace } from '../tools/workbench';
import { hexEditor } from './neighbours';
import { andThen, code, scenario, useWindow } from './scenarios';

const folder = stageWorkspace('controls', {
  'past/past.cu': 'debug/programs/past.cu',
  'endless/endless.cu': 'debug/programs/endless.cu',
  'crash/crash.cu': 'debug/programs/crash.cu',
});
const past = 'past/past.cu';
const endless = 'endless/endless.cu';

// A driver that only tells of a card, which is all that a recorded cuda-gdb needs.
const driver = path.join(folder, '.driver');
fs.cpSync(path.join(build, 'tests/libfake_driver.so'), path.join(driver, 'libcuda.so.1'));

const transcripts = path.join(checkout, 'tests/debug/transcripts');

/** What cuda-gdb answered on a card to tests/debug/record_joining.py. */
function recordedCard(name: string): object {
  const transcript = path.join(transcripts, name);
  return {
    request: 'attach',
    target: /-target-select remote (\S+)/.exec(fs.readFileSync(transcript, 'utf8'))?.[1],
    miDebuggerPath: path.join(checkout, 'tests/debug/recorded_cuda_gdb.py'),
    miDebuggerArgs: [transcript, path.join(folder, 'endless')],
  };
}

const configurations = [
  { name: 'The process', ...recordedCard('attach.mi') },
  { name: 'The server', ...recordedCard('remote.mi') },
  {
    name: 'The dump',
    coreFile: '${workspaceFolder}/fault.core',
    sourceFileMap: { '/src': '${workspaceFolder}/crash' },
  },
  { name: 'The past', program: past },
].map((own) => ({ type: 'warpstep', request: 'launch', ...own }));
fs.mkdirSync(path.join(folder, '.vscode'));
fs.writeFileSync(
  path.join(folder, '.vscode/launch.json'),
  JSON.stringify({ version: '0.2.0', configurations }),
);

useWindow(folder, past, {
  settings: { 'warpstep.intelliSense': false },
  environment: { LD_LIBRARY_PATH: driver, FAKE_DRIVER: '13000', FAKE_CARD: '90' },
  neighbours: [hexEditor],
});

function standsAt(marker: string, file = past): Promise<void> {
  const lines = fs.readFileSync(path.join(folder, file), 'utf8').split('\n');
  const number = lines.findIndex((line) => line.endsWith(`// ${marker}`)) + 1;
  return shows(
    code.page.locator('.debug-call-stack .line-number').first(),
    new RegExp(`^${number}\\b`),
  );
}

function clickInToolbar(icon: string): Promise<void> {
  return code.page.locator(`.debug-toolbar .codicon-debug-${icon}`).click();
}

const briefly = { timeout: 5000 };

/** VS Code redraws after each stop, which closes any menu or input box that has just opened. */
function persistently(attempt: () => Promise<void>): Promise<void> {
  return eventually(() => attempt().then(() => 'done', String), 'done');
}

function setVariable(name: string, value: string): Promise<void> {
  return persistently(async () => {
    await code.variable(name).dblclick(briefly);
    const input = code.page.locator('.debug-variables input');
    await input.fill(value, briefly);
    await input.press('Enter', briefly);
    await code.variable(name).filter({ hasText: value }).waitFor(briefly);
  });
}

function breakOnChange(name: string): Promise<void> {
  const breakpoints = code.page.locator('.debug-breakpoints');
  return persistently(async () => {
    await code.press('Escape');
    await code.variable(name).click({ button: 'right', ...briefly });
    await code.page.getByRole('menuitem', { name: 'Break on Value Change' }).hover(briefly);
    await code.press('Enter');
    await breakpoints.locator('.monaco-list').press('End', briefly);
    await breakpoints.getByText(name).first().waitFor(briefly);
  });
}

async function addBreakpoint(
  marker: string,
  kind: string,
  text: string,
  mode?: string,
): Promise<void> {
  await persistently(async () => {
    await code.goToMarker(past, marker);
    await code.command(`Debug: Add ${kind}`);
    await code.page.locator('.breakpoint-widget .monaco-editor.focused').waitFor(briefly);
    if (mode) await code.page.getByLabel('Breakpoint Type').selectOption(mode, briefly);
  });
  await code.page.locator('.breakpoint-widget .monaco-editor').click();
  await code.page.keyboard.insertText(text);
  await code.press('Enter');
}

async function launch(name: string): Promise<void> {
  await code.command('Debug: Select and Start Debugging');
  await code.choices.filter({ hasText: name }).first().click();
}

scenario('a picked process is attached to in its kernel, and goes on to a breakpoint', async () => {
  const program = spawn('sleep', ['4711']);
  try {
    await code.goToMarker(endless, 'MARK');
    await code.press('F9');
    await launch('The process');
    await shows(code.page.locator('.quick-input-title'), 'The program to attach to');
    await code.pick('sleep 4711', String(program.pid));
    await shows(code.statusItem('warpstep.focus'), /block \(0,0,0\)/);
    await shows(code.page.locator('.debug-call-stack'), /\bwait endless\.cu 8\b/);
    await shows(code.variable('mine'), '0');
    await shows((await code.view('watch')).locator('main'), /threadIdx\.x 0 1 2 3/);
    await clickInToolbar('continue');
    await standsAt('MARK', endless);
    await shows(code.variable('round'), '1');
    await clickInToolbar('disconnect');
    await code.debuggingEnds();
  } finally {
    program.kill();
  }
});

andThen("a remote card's kernel stops in each launch, and its program ends", async () => {
  await launch('The server');
  await standsAt('MARK', endless);
  await shows(code.variable('round'), '1');
  await clickInToolbar('continue');
  await shows(code.variable('round'), '2');
  await clickInToolbar('continue');
  await code.debuggingEnds();
  await code.command('Remove All Breakpoints');
});

scenario("a card's core dump opens at its fault", async () => {
  const packed = path.join(checkout, 'tests/debug/cores/fault.core.xz');
  fs.writeFileSync(
    path.join(folder, 'fault.core'),
    execFileSync('xz', ['-dc', packed], { maxBuffer: Infinity }),
  );
  await launch('The dump');
  await shows(code.page.locator('.exception-widget'), /Warp Illegal Address/);
  await shows(code.statusItem('warpstep.focus'), /block \(1,0,0\) thread \(5,0,0\)/);
  await code.stopDebugging();
});

scenario('a condition stops a late thread, and Run to Cursor follows it', async () => {
  await addBreakpoint('SUM', 'Conditional Breakpoint', 'at == 200');
  await code.page.locator('.codicon-debug-breakpoint-conditional').first().waitFor();
  await launch('The past');
  await shows(code.variable('at'), '200');
  await code.goToMarker(past, 'LOCAL');
  await code.command('Debug: Run to Cursor');
  await standsAt('LOCAL');
  await shows(code.variable('sum'), '606');
});

andThen('Step Back and Reverse bring earlier values back', async () => {
  await clickInToolbar('step-back');
  await standsAt('CALL');
  await shows(code.variable('sum'), '6');
  await clickInToolbar('reverse-continue');
  await standsAt('SUM');
  await clickInToolbar('step-over');
  await shows(code.variable('sum'), '0');
});

andThen('a variable is set, and a change of it stops the kernel', async () => {
  await setVariable('sum', '1000');
  await breakOnChange('sum');
  await clickInToolbar('continue');
  await shows(code.variable('sum'), '1001');
  await code.command('Remove All Breakpoints');
});

andThen('the Disassembly view shows PTX and steps by instruction', async () => {
  await code.goToMarker(past, 'CALL');
  await code.command('Debug: Run to Cursor');
  await standsAt('CALL');
  await code.command('Open Disassembly View');
  const current = code.page.locator('.disassembly-view .monaco-list-row', {
    has: code.page.locator('.codicon-debug-stackframe'),
  });
  await shows(current, /0x0*c0+[0-9a-f]+ .*%rd?\d+/);
  const before = /0x[0-9a-f]+/.exec(await current.innerText())?.[0] ?? '';
  await clickInToolbar('step-over');
  await shows(current, new RegExp(`^(?!.*${before}).*0x0*c0+`));
  await standsAt('CALL');
  await code.command('View: Close Editor');
});

andThen("the memory view has an array's bytes", async () => {
  await code.goToMarker(past, 'SHARE');
  await code.command('Debug: Run to Cursor');
  await standsAt('SHARE');
  await persistently(async () => {
    await code.variable('pair').hover(briefly);
    await code.page
      .getByRole('button', { name: 'View Binary Data' })
      .locator('visible=true')
      .click(briefly);
  });
  await code.notification('bytes 64000000').waitFor();
  await code.command('View: Close Editor');
});

andThen('a logpoint names its thread, and Restart starts over', async () => {
  await addBreakpoint('STRAY', 'Logpoint', 'stray at {at}');
  await code.goToMarker(past, 'COPY');
  await code.press('F9');
  await code.page.locator('.glyph-margin-widgets .codicon-debug-breakpoint').first().waitFor();
  await clickInToolbar('restart');
  await standsAt('COPY');
  await code.command('Debug Console: Focus on Debug Console View');
  await shows(code.page.locator('.repl'), /block \(3,0,0\) thread \(8,0,0\)\] stray at 200/);
  await code.stopDebugging();
  await code.command('Remove All Breakpoints');
});

scenario('a hit count picks a turn of a loop, where registers can be seen', async () => {
  await addBreakpoint('LOOP', 'Conditional Breakpoint', '3', 'Hit Count');
  await launch('The past');
  await shows(code.variable('turn'), '3');
  await persistently(async () => {
    await code.page.locator('.debug-variables').getByText('Registers').click(briefly);
    await code.page.locator('.debug-variables .name', { hasText: /r\d+/ }).first().waitFor(briefly);
  });
  await code.stopDebugging();
});
