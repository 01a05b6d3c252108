// `./dev code`: serves examples/ in VS Code until Ctrl-C.

import { randomBytes } from 'node:crypto';
import * as path from 'node:path';
import { addressOf, CodeServer } from './codeServer';
import { build, checkout } from './places';

const password = randomBytes(8).toString('hex');
const server = new CodeServer({ home: path.join(build, 'code-server'), password });
void server.url.then((url) => {
  console.log(`Open ${addressOf(url, path.join(checkout, 'examples'), 'add.cu')}`);
  console.log(`with the password ${password}. F9 sets a breakpoint and F5 debugs. Ctrl-C ends.`);
});
