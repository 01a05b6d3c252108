// Stand-ins for the extensions that CUDA programmers tend to have, with the names that they take.

import type { ExtensionFiles } from '../tools/codeServer';

function standIn(id: string, contributes: object, commands: string[] = []): ExtensionFiles {
  const [publisher, name] = id.split('.');
  return {
    manifest: {
      publisher,
      name,
      version: '1.0.0',
      engines: { vscode: '^1.90.0' },
      main: 'main.js',
      activationEvents: ['*'],
      capabilities: { untrustedWorkspaces: { supported: true } },
      contributes,
    },
    script: `exports.activate = () => ${JSON.stringify(commands)}.forEach((name) =>
      require('vscode').commands.registerCommand(name, () => {}));`,
  };
}

const languages = ['cpp', 'cuda-cpp'];

export const neighbours = [
  standIn('llvm-vs-code-extensions.vscode-clangd', {}, ['clangd.applyFix', 'clangd.applyTweak']),
  standIn('ms-vscode.cpptools', {
    debuggers: [{ type: 'cppdbg', label: 'C++ (GDB/LLDB)', languages }],
  }),
  standIn('nvidia.nsight-vscode-edition', {
    languages: [{ id: 'cuda-cpp', extensions: ['.cu', '.cuh'] }],
    debuggers: [{ type: 'cuda-gdb', label: 'CUDA C++ (CUDA-GDB)', languages }],
  }),
];

/** VS Code's memory view is this extension's editor. The stand-in tells the first bytes instead. */
export const hexEditor: ExtensionFiles = {
  ...standIn('ms-vscode.hexeditor', {
    customEditors: [
      {
        viewType: 'hexEditor.hexedit',
        displayName: 'Hex',
        selector: [{ filenamePattern: '*' }],
        priority: 'option',
      },
    ],
  }),
  script: `const vscode = require('vscode');
    exports.activate = () => vscode.window.registerCustomEditorProvider('hexEditor.hexedit', {
      openCustomDocument: (uri) => ({ uri, dispose() {} }),
      async resolveCustomEditor({ uri }) {
        const bytes = await vscode.workspace.fs.readFile(uri.with({ query: '?range=0:4' }));
        vscode.window.showInformationMessage('bytes ' + Buffer.from(bytes).toString('hex'));
      },
    });`,
};
