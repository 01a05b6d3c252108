// A newcomer's way in, from an untrusted folder on. The tests share one window, in order.

import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { after, before, test } from 'node:test';
import type { Locator } from 'playwright-core';
import { build } from '../tools/places';
import { shows, stageWorkspace, Workbench } from '../tools/workbench';

const folder = stageWorkspace('first use', {
  five: 'cases/five-elements',
  'lost/add.cu': 'cases/five-elements/add.cu',
});
const firstThread = 'block (0,0,0) thread (0,0,0)';
let code: Workbench;

function step(name: string, body: () => Promise<void>): void {
  void test(name, async () => {
    try {
      await body();
    } finally {
      await code.page.screenshot({ path: path.join(build, 'first-use', `${name}.png`) });
    }
  });
}

function notification(text: string): Locator {
  return code.page.locator('.notification-toast', { hasText: text });
}

async function runTask(name: string): Promise<void> {
  await code.command('Tasks: Run Task');
  await code.pick('Show All Tasks');
  await code.pick(`warpstep: ${name}`);
}

before(async () => {
  code = await Workbench.open(folder, 'five/add.cu', {
    asksForTrust: true,
    settings: {
      'security.workspace.trust.startupPrompt': 'never',
      'warpstep.intelliSense': false,
    },
  });
});
after(() => code.close());

step('an untrusted folder is not built until it is trusted', async () => {
  await shows(code.statusItem('warpstep.device'), 'Virtual GPU');
  await code.command('warpstep: Build');
  await notification('builds nothing in an untrusted').getByText('Manage Trust').click();
  assert.equal(await code.terminal.count(), 0);
  await code.page.getByRole('button', { name: /^Trust\b/ }).first().click();
  await code.statusItem('status.workspaceTrust').waitFor({ state: 'hidden' });
  await code.press('Escape');
});

step('Run and Debug are tasks', async () => {
  await code.openFile('five/add.cu');
  await runTask('run');
  await shows(code.terminal, /11 22 33 44 55/);
  await code.goToMarker('five/add.cu', 'BREAK');
  await code.press('F9');
  await runTask('debug');
  await shows(code.statusItem('warpstep.focus'), firstThread);
  await code.stopDebugging();
});

step("the editor's title has Debug, and the status bar switches the device", async () => {
  await code.openFile('five/add.cu');
  await code.page.locator('.editor-actions').getByLabel('Debug', { exact: true }).first().click();
  await shows(code.statusItem('warpstep.focus'), firstThread);
  await code.statusItem('warpstep.device').click();
  await shows(code.page.locator('.quick-input-list .monaco-list-row').last(), /Virtual GPU.*current/);
  await code.pick('Automatic');
  await notification('The device changes').getByText('Restart Now').waitFor();
  await code.stopDebugging();
  await code.statusItem('warpstep.device').click();
  await shows(code.page.locator('.quick-input-list .monaco-list-row').first(), /Automatic.*current/);
  await code.press('Escape');
});

step('a missing toolkit gives one message with its cure', async () => {
  fs.writeFileSync(path.join(folder, 'lost/warpstep.toml'), 'toolkit = "nowhere"\n');
  await code.openFile('lost/add.cu');
  await code.press('F5');
  await notification('nvcc').getByText('Locate It…').waitFor();
  assert.equal(await code.page.locator('.monaco-dialog-box').count(), 0);
});

step('the walkthrough opens', async () => {
  await code.command('Welcome: Open Walkthrough');
  await code.pick('Get Started with CUDA Debugging');
  await code.page.getByText('Stop inside the kernel').first().waitFor();
});
