import * as path from 'node:path';
import * as vscode from 'vscode';
import { start } from './launching';
import { currentTarget, isCudaFileVisible, trustedTarget } from './targets';
import { deviceSetting, type Warpstep } from './warpstep';

interface Definition extends vscode.TaskDefinition {
  command: 'build' | 'run' | 'debug';
  program?: string;
  args?: string[];
}

/** A task has to have a terminal, even one that only starts the debugger. */
function debugExecution(target: string, folder?: string): vscode.CustomExecution {
  return new vscode.CustomExecution((resolved) => {
    const { program = target, args } = resolved as Definition;
    const closed = new vscode.EventEmitter<number>();
    const file = vscode.Uri.file(path.resolve(folder ?? '', program));
    return Promise.resolve({
      onDidWrite: new vscode.EventEmitter<string>().event,
      onDidClose: closed.event,
      open: () => void start(file, { args }).finally(() => closed.fire(0)),
      close: () => undefined,
    });
  });
}

function createTask(
  warpstep: Warpstep,
  definition: Definition,
  target: vscode.Uri,
  scope = vscode.workspace.getWorkspaceFolder(target),
): vscode.Task {
  const { command, program = target.fsPath, args = [] } = definition;
  const folder = scope?.uri.fsPath;
  const words =
    command === 'build'
      ? ['build', '--verbose', program]
      : ['run', '--device', deviceSetting(), program, ...(args.length > 0 ? ['--', ...args] : [])];
  // With no folder open, a build runs away from the sources, and so prints their whole paths.
  const cwd = folder ?? path.dirname(command === 'build' ? warpstep.path : target.fsPath);
  const options = { cwd, env: warpstep.environment };
  const task = new vscode.Task(
    definition,
    scope ?? vscode.TaskScope.Workspace,
    command,
    'warpstep',
    command === 'debug'
      ? debugExecution(program, folder)
      : new vscode.ProcessExecution(warpstep.path, words, options),
    // One matcher that tells the two kinds of path apart has to ask the disk, and then loses the
    // errors of a task that ends before the answer.
    folder ? ['$warpstep', '$warpstep-absolute'] : '$warpstep-absolute',
  );
  task.detail = path.basename(program);
  task.presentationOptions = { clear: true, focus: command === 'run', showReuseMessage: false };
  if (command === 'debug') task.presentationOptions = { reveal: vscode.TaskRevealKind.Never };
  // The default group lets Ctrl+Shift+B build without asking. One in tasks.json still wins.
  if (command === 'build') task.group = { id: 'build', isDefault: isCudaFileVisible() };
  return task;
}

async function provideTasks(warpstep: Warpstep): Promise<vscode.Task[]> {
  const target = currentTarget();
  if (!target || !vscode.workspace.isTrusted) return [];
  if (!isCudaFileVisible() && (await vscode.workspace.findFiles('**/*.cu', null, 1)).length === 0) {
    return [];
  }
  return (['build', 'run', 'debug'] as const).map((command) =>
    createTask(warpstep, { type: 'warpstep', command }, target),
  );
}

export function registerTasks(warpstep: Warpstep): vscode.Disposable[] {
  return [
    vscode.tasks.registerTaskProvider('warpstep', {
      provideTasks: () => provideTasks(warpstep),
      resolveTask: ({ definition, scope }) => {
        const folder = typeof scope === 'object' ? scope : undefined;
        const target = trustedTarget();
        return target && createTask(warpstep, definition as Definition, target, folder);
      },
    }),
    vscode.commands.registerCommand('warpstep.build', async (file?: vscode.Uri) => {
      const target = trustedTarget(file);
      if (!target) return;
      await vscode.tasks.executeTask(
        createTask(warpstep, { type: 'warpstep', command: 'build' }, target),
      );
    }),
  ];
}
