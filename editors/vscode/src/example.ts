import * as os from 'node:os';
import * as vscode from 'vscode';

export function registerExample(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.commands.registerCommand('warpstep.openExample', async () => {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(os.homedir());
    const file = await vscode.window.showSaveDialog({
      title: 'Save the example',
      defaultUri: vscode.Uri.joinPath(folder, 'add.cu'),
    });
    if (!file) return;
    const example = vscode.Uri.joinPath(context.extensionUri, 'examples', 'add.cu');
    await vscode.workspace.fs.writeFile(file, await vscode.workspace.fs.readFile(example));
    await vscode.window.showTextDocument(file);
  });
}
