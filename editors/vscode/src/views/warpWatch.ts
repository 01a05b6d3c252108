import * as vscode from 'vscode';
import { moveFocus } from '../focus';
import type { Lane } from '../protocol';
import { ask, type Sessions, type Stop } from '../sessions';
import { expressionFrom, type ExpressionSource } from '../sourceValues';
import { messageOf } from '../warpstep';
import type { Update, WarpWatch, WatchAction, WatchRow } from './messages';
import { present, type Presenter } from './webview';

interface History {
  /** Values of different warps or launches are not compared. */
  warp: string;
  stopNumber: number;
  values: string[];
  before?: string[];
}

class WarpWatchPresenter implements Presenter<WarpWatch, WatchAction> {
  readonly name = 'warpWatch';
  readonly welcome = 'Stop in a kernel to see expressions in every lane of a warp.';
  private readonly histories = new Map<string, History>();

  constructor(private readonly storage: vscode.Memento) {}

  async read(stop: Stop): Promise<Update<WarpWatch>> {
    if (!stop.kernel) return { notice: this.welcome };
    const [{ lanes }, rows] = await Promise.all([
      ask(stop.session, 'warpstep/lanes', { expression: '0' }),
      Promise.all(this.expressions.map((expression) => this.readRow(stop, expression))),
    ]);
    return { content: { focus: stop.kernel.focus, blockDim: stop.kernel.blockDim, lanes, rows } };
  }

  async act(action: WatchAction, stop?: Stop): Promise<void> {
    if (action.kind === 'focus') {
      if (stop) void moveFocus(stop.session, action.focus);
      return;
    }
    const expression = action.expression.trim();
    const others = this.expressions.filter((it) => it !== expression);
    await this.store(action.kind === 'add' && expression ? [...others, expression] : others);
  }

  store(expressions: string[]): Thenable<void> {
    return this.storage.update('warpWatch', expressions);
  }

  private get expressions(): string[] {
    return this.storage.get('warpWatch', ['threadIdx.x']);
  }

  private async readRow(stop: Stop, expression: string): Promise<WatchRow> {
    try {
      const { lanes } = await ask(stop.session, 'warpstep/lanes', {
        expression,
        frameId: stop.frameId,
      });
      const before = this.remember(stop, expression, lanes);
      const isChanged = (value: string, lane: number): boolean =>
        value !== '' && before !== undefined && before[lane] !== value;
      return {
        expression,
        lanes: lanes.map((it, lane) => ({ ...it, changed: isChanged(it.value, lane) })),
      };
    } catch (error) {
      return { expression, error: messageOf(error) };
    }
  }

  /** Returns the values at the stop before this one. */
  private remember(stop: Stop, expression: string, lanes: Lane[]): string[] | undefined {
    const { session, kernel, frameId, number } = stop;
    const warp = JSON.stringify([
      session.id,
      kernel?.launch,
      kernel?.focus.block,
      lanes[0]?.thread,
      frameId,
    ]);
    const last = this.histories.get(expression);
    const earlier = last?.stopNumber === number ? last.before : last?.values;
    const before = last?.warp === warp ? earlier : undefined;
    const values = lanes.map(({ value }) => value);
    this.histories.set(expression, { warp, stopNumber: number, values, before });
    return before;
  }
}

export function registerWarpWatch(
  context: vscode.ExtensionContext,
  sessions: Sessions,
): vscode.Disposable[] {
  const presenter = new WarpWatchPresenter(context.workspaceState);
  let refresh: (() => void) | undefined;
  return [
    vscode.window.registerWebviewViewProvider(
      'warpstep.warpWatch',
      {
        resolveWebviewView: (view) => void (refresh = present(context, sessions, view, presenter)),
      },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.commands.registerCommand(
      'warpstep.addToWarpWatch',
      async (source?: ExpressionSource) => {
        const expression = await expressionFrom(sessions, source, 'expression');
        if (!expression) return;
        await presenter.act({ kind: 'add', expression });
        refresh?.();
        await vscode.commands.executeCommand('warpstep.warpWatch.open', { preserveFocus: true });
      },
    ),
    vscode.commands.registerCommand('warpstep.clearWarpWatch', async () => {
      await presenter.store([]);
      refresh?.();
    }),
  ];
}
