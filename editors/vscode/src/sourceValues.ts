// Values in the editor: beside the lines, and under the mouse.

import * as vscode from 'vscode';
import type { Hover } from './protocol';
import { activeSession, ask, type Sessions } from './sessions';
import { sourceFiles } from './targets';

export async function valueAt(
  { stop }: Sessions,
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<Hover | undefined> {
  if (!stop) return undefined;
  const { text } = document.lineAt(position);
  const offset = Buffer.byteLength(text.slice(0, position.character));
  const parameters = { text, offset, frameId: stop.frameId };
  return (await ask(stop.session, 'warpstep/hover', parameters).catch(() => undefined))?.hover;
}

function link(title: string, command: string, expression: string): string {
  const parameters = encodeURIComponent(JSON.stringify([expression]));
  return `[${title}](command:${command}?${parameters.replaceAll('(', '%28').replaceAll(')', '%29')})`;
}

function describe({ expression, value, type, inKernel, array }: Hover): vscode.Hover {
  const links = [
    ...(inKernel ? [link('Add to Warp Watch', 'warpstep.addToWarpWatch', expression)] : []),
    ...(array ? [link('View as Array', 'warpstep.viewArray', array)] : []),
  ];
  // The program's text stands apart from the part that may hold commands.
  const actions = new vscode.MarkdownString(links.join(' · '));
  actions.isTrusted = { enabledCommands: ['warpstep.addToWarpWatch', 'warpstep.viewArray'] };
  const text = `${expression} = ${value}  // ${type}`;
  return new vscode.Hover([new vscode.MarkdownString().appendCodeblock(text, 'cpp'), actions]);
}

/**
 * The debugger's own hover can unfold a struct but cannot hold a link. So structs get that one, and
 * all else gets the editor's, which VS Code shows when it is given no expression.
 */
function registerForSession(sessions: Sessions): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerEvaluatableExpressionProvider(sourceFiles, {
      async provideEvaluatableExpression(document, position) {
        const hover = await valueAt(sessions, document, position);
        const range = document.getWordRangeAtPosition(position);
        return hover?.hasMembers && range ? { range, expression: hover.expression } : undefined;
      },
    }),
    vscode.languages.registerHoverProvider(sourceFiles, {
      async provideHover(document, position) {
        const hover = await valueAt(sessions, document, position);
        return hover && describe(hover);
      },
    }),
    vscode.languages.registerInlineValuesProvider(sourceFiles, {
      async provideInlineValues(_document, _viewport, { frameId }) {
        const session = activeSession();
        const answer = session && ask(session, 'warpstep/inlineValues', { frameId });
        return (await answer?.catch(() => undefined))?.lines.map(
          ({ line, text }) =>
            new vscode.InlineValueText(new vscode.Range(line - 1, 0, line - 1, 0), text),
        );
      },
    }),
  );
}

/** Only while warpstep debugs: otherwise these providers would displace another debugger's. */
export function registerSourceValues(sessions: Sessions): vscode.Disposable[] {
  let providers: vscode.Disposable | undefined;
  return [
    vscode.debug.onDidChangeActiveDebugSession(() => {
      providers?.dispose();
      providers = activeSession() && registerForSession(sessions);
    }),
    { dispose: (): unknown => providers?.dispose() },
  ];
}

/** A hover's link passes the expression, the Variables view a variable, the editor its file. */
export type ExpressionSource = string | vscode.Uri | { variable: { evaluateName?: string } };

/** What a command was invoked on, else the selection or the name at the cursor, else what is typed. */
export async function expressionFrom(
  sessions: Sessions,
  source: ExpressionSource | undefined,
  kind: 'expression' | 'array',
): Promise<string | undefined> {
  if (typeof source === 'string') return source;
  if (source && 'variable' in source) return source.variable.evaluateName;
  const editor = vscode.window.activeTextEditor;
  const value =
    editor &&
    (editor.document.getText(editor.selection) ||
      (await valueAt(sessions, editor.document, editor.selection.active))?.[kind]);
  if (value && source) return value;
  const prompt = kind === 'array' ? 'A pointer, an array or a std::vector' : 'An expression';
  return vscode.window.showInputBox({ prompt, value });
}
