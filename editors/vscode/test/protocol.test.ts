// Checks all that `warpstep dap` sent in the other tests, C++'s and the editor's, against the
// protocol's own types, and warpstep's additions against those that the extension relies on.

import Ajv from 'ajv';
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { test } from 'node:test';
import { createGenerator } from 'ts-json-schema-generator';
import { dapLogs } from '../tools/places';

interface Message {
  type: string;
  event?: string;
  command?: string;
  success?: boolean;
  body?: unknown;
}

const ajv = new Ajv({ strict: false });
const generator = (file: string): ReturnType<typeof createGenerator> =>
  createGenerator({ path: file, skipTypeCheck: true, jsDoc: 'none' });
const standard = generator('node_modules/@vscode/debugprotocol/lib/debugProtocol.d.ts');
const own = generator('test/ownMessages.ts');

function check(source: typeof standard, type: string, value: unknown, message: Message): void {
  if (!ajv.getSchema(type)) ajv.addSchema(source.createSchema(type), type);
  assert(
    ajv.validate(type, value),
    `${type}: ${ajv.errorsText()} in ${JSON.stringify(message).slice(0, 600)}`,
  );
}

function checkMessage(message: Message): void {
  const { type, success, body } = message;
  const name = message.event ?? message.command ?? '';
  const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
  const isOwn = name.startsWith('warpstep/');
  const kind =
    success === false ? 'ErrorResponse' : capitalised(isOwn ? '' : name) + capitalised(type);
  check(standard, `DebugProtocol.${kind}`, message, message);
  if (!isOwn || success === false || body === undefined) return;
  check(own, type === 'event' ? 'AnyEvent' : 'AnyResponse', { [name]: body }, message);
}

void test('every message from the adapter is valid', (context) => {
  const logs = fs.readdirSync(dapLogs);
  assert(logs.includes('editor.log') && logs.length > 1, 'the other tests must run first');
  const sent = logs
    .flatMap((log) => fs.readFileSync(path.join(dapLogs, log), 'utf8').split('\n'))
    .filter((line) => line.startsWith('-> '));
  assert(sent.length > 0);
  for (const line of sent) checkMessage(JSON.parse(line.slice(3)) as Message);
  context.diagnostic(`${sent.length} messages`);
});

void test('an invalid message would be noticed', () => {
  const stopped = { seq: 1, type: 'event', event: 'stopped', body: { reason: 'step' } };
  checkMessage(stopped);
  assert.throws(() => checkMessage({ ...stopped, body: { reason: 'step', threadId: '1' } }));
  assert.throws(() => checkMessage({ ...stopped, body: { reason: 'step', threadID: 1 } }));
  assert.throws(() => checkMessage({ ...stopped, event: 'warpstep/device' }));
});
