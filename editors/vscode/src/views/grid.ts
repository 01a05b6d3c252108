import * as vscode from 'vscode';
import { moveFocus } from '../focus';
import type { Dim3, Grid } from '../protocol';
import { ask, type Sessions, type Stop } from '../sessions';
import type { GridAction } from './messages';
import { present, type Presenter } from './webview';

function gridPresenter(): Presenter<Grid, GridAction> {
  // A block other than the focused one stays chosen until the next stop.
  let chosen: { block: Dim3; stop?: Stop } | undefined;
  const welcome = 'Stop in a kernel to see its blocks and threads.';
  return {
    name: 'grid',
    welcome,
    async read(stop) {
      if (!stop.kernel) return { notice: welcome };
      const block = chosen?.stop === stop ? chosen.block : undefined;
      return { content: await ask(stop.session, 'warpstep/grid', { block }) };
    },
    act(action, stop) {
      chosen = { block: action.kind === 'focus' ? action.focus.block : action.block, stop };
      if (action.kind === 'focus' && stop) void moveFocus(stop.session, action.focus);
    },
  };
}

export function registerGrid(
  context: vscode.ExtensionContext,
  sessions: Sessions,
): vscode.Disposable {
  return vscode.window.registerWebviewViewProvider(
    'warpstep.grid',
    { resolveWebviewView: (view) => void present(context, sessions, view, gridPresenter()) },
    { webviewOptions: { retainContextWhenHidden: true } },
  );
}
