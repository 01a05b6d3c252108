// From F5, a command or launch.json to a running `warpstep dap`.

import * as path from 'node:path';
import * as vscode from 'vscode';
import { pickProcess } from './attaching';
import type { GpuThread } from './protocol';
import { type Chosen, currentTarget, isCapture, requireTrust, trustedTarget } from './targets';
import { deviceSetting, type Warpstep } from './warpstep';

interface Configuration extends vscode.DebugConfiguration {
  program?: string;
  cwd?: string;
  device?: string;
  console?: string;
  externalConsole?: boolean;
  noDebug?: boolean;
  focus?: GpuThread;
  command?: string[];
  coreFile?: string;
  target?: object;
  processId?: string | number;
}

function configurationFor(target: vscode.Uri): Configuration {
  const name = path.basename(target.fsPath);
  return { type: 'warpstep', request: 'launch', name, program: target.fsPath };
}

export async function start(chosen?: Chosen, more: Partial<Configuration> = {}): Promise<void> {
  const target = trustedTarget(chosen);
  if (!target) return;
  await vscode.debug.startDebugging(
    vscode.workspace.getWorkspaceFolder(target),
    { ...configurationFor(target), ...more },
    { noDebug: more.noDebug },
  );
}

/** Whether it names a core dump, a cuda-gdbserver or a process. */
function joinsProgram(configuration: Configuration): boolean {
  const names = ['coreFile', 'coreDumpPath', 'target', 'miDebuggerServerAddress', 'processId'];
  return names.some((name) => configuration[name]);
}

/** The setting is only for programs that warpstep starts. */
function defaultDevice(configuration: Configuration): string {
  if (joinsProgram(configuration)) return 'auto';
  return isCapture(configuration.program ?? '') ? 'virtual' : deviceSetting();
}

async function withDefaults(given: Configuration): Promise<Configuration | undefined> {
  if (!requireTrust()) return undefined;
  if (given.request === 'attach' && !given.target && !given.miDebuggerServerAddress) {
    // Other debuggers' pickers may not be installed.
    const isChosen = given.processId && !/^\$\{command:.*pick/i.test(String(given.processId));
    const processId = isChosen ? given.processId : await pickProcess();
    return processId ? { __quietErrors: true, ...given, processId } : undefined;
  }
  let configuration = given;
  if (!given.program && !given.command && !joinsProgram(given)) {
    const target = trustedTarget();
    if (!target) return undefined;
    configuration = { ...configurationFor(target), ...given, program: target.fsPath };
  }
  return {
    device: defaultDevice(configuration),
    console: given.externalConsole ? 'externalTerminal' : 'integratedTerminal',
    internalConsoleOptions: given.console === 'internalConsole' ? undefined : 'neverOpen',
    __quietErrors: true,
    ...configuration,
  };
}

/** Comes after any preLaunchTask, so it sees the executable that the task has made. */
async function offerRebuild(
  warpstep: Warpstep,
  configuration: Configuration,
  folder?: string,
): Promise<Configuration | undefined> {
  const { program, device = 'auto', noDebug } = configuration;
  if (!program || joinsProgram(configuration)) return configuration;
  const cwd = configuration.cwd && path.resolve(folder ?? '', configuration.cwd);
  const executable = path.resolve(cwd || (folder ?? ''), program);
  const resolved = { ...configuration, cwd, program: executable };
  if (isCapture(program)) return resolved;
  // The launch has better words for whatever goes wrong here.
  const advice = await warpstep.rebuildAdvice(executable, device, folder).catch(() => undefined);
  if (!advice || (noDebug && advice.canRun)) return resolved;

  const rebuild = advice.target ? `Rebuild from ${path.basename(advice.target)}` : 'Choose Source…';
  const choice = await vscode.window.showWarningMessage(
    advice.reason,
    { modal: true, detail: 'warpstep can build its own copy for debugging. Yours stays as it is.' },
    rebuild,
    ...(advice.canRun ? ['Debug Anyway'] : []),
  );
  if (choice !== rebuild) return choice ? resolved : undefined;
  const source =
    advice.target ??
    (await vscode.window.showOpenDialog({ title: 'The source file with main' }))?.[0]?.fsPath;
  return source
    ? { ...resolved, program: source, cwd: cwd || path.dirname(executable) }
    : undefined;
}

export function registerLaunching(warpstep: Warpstep): vscode.Disposable[] {
  return [
    vscode.debug.registerDebugConfigurationProvider('warpstep', {
      resolveDebugConfiguration: (_folder, given) => withDefaults(given),
      resolveDebugConfigurationWithSubstitutedVariables: (folder, given) =>
        offerRebuild(warpstep, given, folder?.uri.fsPath),
    }),
    vscode.debug.registerDebugConfigurationProvider(
      'warpstep',
      { provideDebugConfigurations: () => [currentTarget() ?? []].flat().map(configurationFor) },
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    vscode.debug.registerDebugAdapterDescriptorFactory('warpstep', {
      createDebugAdapterDescriptor: ({ workspaceFolder }) =>
        new vscode.DebugAdapterExecutable(warpstep.path, ['dap'], {
          cwd: workspaceFolder?.uri.fsPath,
          env: warpstep.environment,
        }),
    }),
    vscode.commands.registerCommand('warpstep.debug', (file?: Chosen) => start(file)),
    vscode.commands.registerCommand('warpstep.run', (file?: vscode.Uri) =>
      start(file, { noDebug: true }),
    ),
    vscode.commands.registerCommand('warpstep.debugKernel', (file: vscode.Uri, kernel: string) =>
      start(file, { stopAtKernel: kernel }),
    ),
  ];
}
