import * as vscode from 'vscode';
import type { Sessions } from '../sessions';
import { settings } from '../warpstep';

/** Brings the GPU panel forward at a session's first kernel stop, and the program's output at its end. */
export function registerGpuPanel(sessions: Sessions): vscode.Disposable[] {
  const revealed = new WeakSet<vscode.DebugSession>();
  const { executeCommand } = vscode.commands;
  return [
    vscode.debug.onDidStartDebugSession(({ type }) => {
      if (type === 'warpstep') void executeCommand('setContext', 'warpstep.hasDebugged', true);
    }),
    sessions.onDidChange(() => {
      const { stop } = sessions;
      if (!stop?.kernel || revealed.has(stop.session) || !settings().get('revealGpuViews')) return;
      revealed.add(stop.session);
      void executeCommand('warpstep.grid.open', { preserveFocus: true });
    }),
    vscode.debug.onDidTerminateDebugSession((session) => {
      if (!revealed.has(session) || session.configuration.console !== 'integratedTerminal') return;
      vscode.window.activeTerminal?.show(true);
    }),
  ];
}
