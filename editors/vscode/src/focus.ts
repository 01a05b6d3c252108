import * as vscode from 'vscode';
import { countOf, positionAt, positionText, sizeText, threadText } from './coordinates';
import { offer, plain } from './failures';
import type { Dim3, GpuThread, Kernel } from './protocol';
import { activeSession, ask, type Sessions } from './sessions';
import { messageOf } from './warpstep';

/** For a thread within the launch, which can then only be refused for having finished. */
export async function moveFocus(session: vscode.DebugSession, focus: GpuThread): Promise<void> {
  try {
    await ask(session, 'warpstep/focus', focus);
  } catch (error) {
    const restart = (): unknown =>
      session.customRequest('restart', { arguments: { ...session.configuration, focus } });
    const [cause = ''] = messageOf(error).split('\n');
    await offer(`${cause}.`, { 'Restart and Follow It': restart }, false);
  }
}

function explain(kernel?: Kernel): vscode.InputBoxOptions {
  if (!kernel) {
    return {
      title: 'Follow a GPU thread in the kernels to come',
      prompt: 'Type a block and a thread as “3,2 5,7”, or as “block (3,2,0) thread (5,7,0)”.',
    };
  }
  const { name, gridDim, blockDim, focus } = kernel;
  const last = (size: Dim3): string => positionText(positionAt(countOf(size) - 1, size));
  return {
    title: `${name}: ${sizeText(gridDim)} blocks of ${sizeText(blockDim)} threads`,
    value: threadText(focus),
    prompt:
      `Type a block up to ${last(gridDim)} and a thread up to ${last(blockDim)}, also in short as ` +
      `“x,y x,y”, or a thread's index from 0 to ${countOf(gridDim) * countOf(blockDim) - 1}.`,
  };
}

async function chooseFocus(sessions: Sessions): Promise<void> {
  const session = activeSession();
  if (!session) return;
  const options = explain(sessions.stop?.kernel);
  const parse = (text: string): Promise<GpuThread> => ask(session, 'warpstep/parseFocus', { text });
  const text = await vscode.window.showInputBox({
    ...options,
    validateInput: async (typed) => {
      if (typed.trim() === '' || typed === options.value) return undefined;
      try {
        const message = `Enter follows ${threadText(await parse(typed))}.`;
        return { message, severity: vscode.InputBoxValidationSeverity.Info };
      } catch (error) {
        return plain(messageOf(error).replace('\n', '. '));
      }
    },
  });
  if (text?.trim()) await moveFocus(session, await parse(text));
}

export function registerFocus(sessions: Sessions): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem(
    'warpstep.focus',
    vscode.StatusBarAlignment.Left,
    1,
  );
  item.name = 'CUDA Focus';
  item.command = 'warpstep.chooseFocus';
  item.tooltip = 'The GPU thread that you follow. Click to choose another.';
  const update = (): void => {
    const session = activeSession();
    if (!session || session.configuration.noDebug) {
      item.text = '';
      item.hide();
    } else if (sessions.stop) {
      const { kernel } = sessions.stop;
      item.text = `$(target) ${kernel ? threadText(kernel.focus) : 'host'}`;
      item.show();
    }
  };
  return [
    item,
    sessions.onDidChange(update),
    vscode.commands.registerCommand('warpstep.chooseFocus', () => chooseFocus(sessions)),
  ];
}
