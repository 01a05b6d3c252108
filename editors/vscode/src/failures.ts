// What goes wrong in a session: build errors go to Problems, and the rest becomes one message with
// a button for its cure.

import type { DebugProtocol } from '@vscode/debugprotocol';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { start } from './launching';
import { type BuildDiagnostic, type Events, failures } from './protocol';
import { messageOf, settings, type Warpstep } from './warpstep';

type Cures = Record<string, () => unknown>;

const severities = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

/** Notifications turn `[text](command:…)` into a link, which a program's text must not become. */
export function plain(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

export async function offer(message: string, cures: Cures, isError = true): Promise<void> {
  const { showErrorMessage, showWarningMessage } = vscode.window;
  const show = isError ? showErrorMessage : showWarningMessage;
  const choice = await show(plain(message), ...Object.keys(cures));
  if (choice) await cures[choice]?.();
}

function command(name: string, ...parameters: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(name, ...parameters);
}

async function chooseToolkit(): Promise<void> {
  const folders = await vscode.window.showOpenDialog({
    title: "The CUDA toolkit's folder, which holds bin/nvcc",
    canSelectFiles: false,
    canSelectFolders: true,
  });
  if (!folders?.[0]) return;
  await settings().update('toolkit', folders[0].fsPath, vscode.ConfigurationTarget.Global);
  await start();
}

function reportFailedLaunch({ id, format }: DebugProtocol.Message): Promise<void> {
  if (id === failures.build) {
    return offer(`The build failed: ${format.split('\n')[0] ?? ''}`, {
      'Show Problems': command('workbench.actions.view.problems'),
      'Show Output': command('workbench.panel.repl.view.focus'),
    });
  }
  if (id === failures.noToolkit) {
    const downloads = vscode.Uri.parse('https://developer.nvidia.com/cuda-downloads');
    return offer(format, {
      'Get the Toolkit': () => vscode.env.openExternal(downloads),
      'Locate It…': chooseToolkit,
    });
  }
  return offer(format, {
    'Choose Device…': command('warpstep.chooseDevice'),
    'Open launch.json': command('workbench.action.debug.configure'),
  });
}

function publish(problems: vscode.DiagnosticCollection, found: BuildDiagnostic[]): void {
  problems.clear();
  problems.set(
    found.flatMap(({ source, line = 1, column = 1, message, severity }) => {
      if (!source) return [];
      const range = new vscode.Range(line - 1, column - 1, line - 1, column - 1);
      const diagnostic = new vscode.Diagnostic(range, message, severities[severity]);
      diagnostic.source = 'warpstep';
      return [[vscode.Uri.file(source.path), [diagnostic]] as [vscode.Uri, vscode.Diagnostic[]]];
    }),
  );
}

async function reportUnbound(
  warpstep: Warpstep,
  session: vscode.DebugSession,
  { source, line = 1, message = '' }: DebugProtocol.Breakpoint,
): Promise<void> {
  if (!source?.path) return offer(`A breakpoint could not be set: ${message}`, {}, false);
  const file = vscode.Uri.file(source.path);
  const name = path.basename(source.path);
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  const cures: Cures = {};
  if (source.path !== session.configuration.program) {
    const points = await warpstep.entryPoints(
      (await vscode.workspace.openTextDocument(file)).getText(),
    );
    if (points.some(({ kind }) => kind === 'main')) cures[`Debug ${name}`] = () => start(file);
  }
  cures['Go to Breakpoint'] = () => vscode.window.showTextDocument(file, { selection });
  return offer(`The breakpoint at ${name}:${line} could not be set: ${message}`, cures, false);
}

function track(
  warpstep: Warpstep,
  session: vscode.DebugSession,
  problems: vscode.DiagnosticCollection,
): vscode.DebugAdapterTracker {
  const breakpoints = new Map<number | undefined, DebugProtocol.Breakpoint>();
  let hasStopped = session.configuration.noDebug === true;

  async function onResponse(response: DebugProtocol.Response): Promise<void> {
    if (response.success && /^set(Function)?Breakpoints$/.test(response.command)) {
      for (const breakpoint of (response as DebugProtocol.SetBreakpointsResponse).body
        .breakpoints) {
        breakpoints.set(breakpoint.id, breakpoint);
      }
    }
    if (response.success || response.message === 'cancelled') return;
    const { error } = (response as DebugProtocol.ErrorResponse).body;
    if (error && ['launch', 'restart'].includes(response.command)) await reportFailedLaunch(error);
  }

  async function onEvent(message: DebugProtocol.Event): Promise<void> {
    if (message.event === 'warpstep/diagnostics') {
      publish(problems, (message.body as Events['warpstep/diagnostics']).diagnostics);
    } else if (message.event === 'breakpoint') {
      const { breakpoint } = (message as DebugProtocol.BreakpointEvent).body;
      breakpoints.set(breakpoint.id, breakpoint);
    } else if (message.event === 'output') {
      // The Debug Console is seldom in sight, so the debugger's one-line notices show here too.
      const { category, output } = (message as DebugProtocol.OutputEvent).body;
      if (category !== 'console' || output.trim().includes('\n')) return;
      vscode.window.setStatusBarMessage(output.trim().replaceAll('$(', '\\$('), 10_000);
    } else if (message.event === 'stopped') {
      hasStopped = true;
    } else if (message.event === 'exited' && !hasStopped) {
      // Earlier it might still bind, and with a stop it is likely another program's.
      const unbound = [...breakpoints.values()].find(({ verified }) => !verified);
      if (unbound) await reportUnbound(warpstep, session, unbound);
    }
  }

  return {
    onDidSendMessage: (message: DebugProtocol.ProtocolMessage) => {
      if (message.type === 'request') return;
      (message.type === 'event'
        ? onEvent(message as DebugProtocol.Event)
        : onResponse(message as DebugProtocol.Response)
      ).catch((error: unknown) => offer(messageOf(error), {}));
    },
  };
}

export function registerFailures(warpstep: Warpstep): vscode.Disposable[] {
  // The tasks' problem matcher has the same owner, so either kind of build replaces the other's.
  const problems = vscode.languages.createDiagnosticCollection('warpstep');
  return [
    problems,
    vscode.debug.registerDebugAdapterTrackerFactory('warpstep', {
      createDebugAdapterTracker: (session) => track(warpstep, session, problems),
    }),
  ];
}
