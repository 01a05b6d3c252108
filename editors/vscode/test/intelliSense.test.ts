// The language server in real VS Code. It has a window of its own, since its problems would add
// to those that the other tests count.

import { test } from 'node:test';
import { shows, stageWorkspace, Workbench } from '../tools/workbench';

void test('a header has no false error, a lint shows, and its quick fix mends it', async (t) => {
  const folder = stageWorkspace("Ada's sources", {
    lost: 'cases/lost-allocation',
    matmul: 'cases/tiled-matmul',
  });
  const code = await Workbench.open(folder, 'matmul/include/matrix.cuh', {});
  t.after(() => code.close());
  const problems = code.statusItem('status.problems');
  await shows(code.statusItem('warpstep.device'), 'Virtual GPU');
  await code.openFile('matmul/matmul.cu');
  await code.showHover('__shared__ T', 'TILE', /#define\sTILE\s16/);
  await code.press('Escape');
  await code.goToMarker('lost/main.cu', 'CAUSE');
  await shows(problems, /^1 0/);
  await code.press('F8');
  await code.press('Control+.');
  await shows(code.page.locator('.action-widget'), /Pass `device` by reference/);
  await code.press('Enter');
  await shows(problems, /^0 0/);
});
