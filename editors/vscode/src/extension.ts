import type * as vscode from 'vscode';
import { registerDevices } from './devices';
import { registerExample } from './example';
import { registerFailures } from './failures';
import { registerFocus } from './focus';
import { registerIntelliSense } from './intelliSense';
import { registerLaunching } from './launching';
import { registerLenses } from './lenses';
import { Sessions } from './sessions';
import { registerSourceValues } from './sourceValues';
import { registerTasks } from './tasks';
import { registerArrayViewer } from './views/array';
import { registerGrid } from './views/grid';
import { registerGpuPanel } from './views/panel';
import { registerWarpWatch } from './views/warpWatch';
import { Warpstep } from './warpstep';

export function activate(context: vscode.ExtensionContext): void {
  const warpstep = new Warpstep(context);
  const sessions = new Sessions();
  context.subscriptions.push(
    sessions,
    ...registerLaunching(warpstep),
    ...registerTasks(warpstep),
    ...registerFailures(warpstep),
    ...registerIntelliSense(warpstep),
    registerLenses(warpstep),
    registerExample(context),
    ...registerDevices(warpstep, sessions),
    ...registerFocus(sessions),
    ...registerSourceValues(sessions),
    ...registerGpuPanel(sessions),
    registerGrid(context, sessions),
    ...registerWarpWatch(context, sessions),
    registerArrayViewer(context, sessions),
  );
}
