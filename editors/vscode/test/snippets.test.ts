import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { test } from 'node:test';
import { build } from '../tools/places';

const snippets = Object.values(
  JSON.parse(fs.readFileSync('snippets/cuda.json', 'utf8')) as Record<
    string,
    { prefix: string; body: string[] }
  >,
);

/** The text that accepting every placeholder leaves. */
function expand(body: string[]): string {
  const defaults = new Map<string, string>();
  return body
    .join('\n')
    .replace(
      /\$\{(\d+):([^}]*)\}/g,
      (_, stop: string, text: string) => (defaults.set(stop, text), text),
    )
    .replace(/\$(\d+)/g, (_, stop: string) => defaults.get(stop) ?? '')
    .replaceAll('\\\\', '\\');
}

void test('every snippet compiles as it is inserted', () => {
  const unused = new Map(snippets.map(({ prefix, body }) => [prefix, expand(body)]));
  const insert = (prefix: string): string => {
    const text = unused.get(prefix) ?? assert.fail(`no snippet ${prefix}`);
    unused.delete(prefix);
    return text;
  };
  const source = `${insert('cudacheck')}\n${insert('kernel')}\n${insert('reduction')}
    __global__ void loop(int count) { ${insert('gridstride')} }
    __global__ void load(const float* data, int rows, int columns) { ${insert('tile')} }
    void host(float* data, int count) {
      ${insert('launch')}
      ${insert('timing')}
      CUDA_CHECK(cudaDeviceSynchronize());
    }`;
  assert.deepEqual([...unused.keys()], []);
  const file = path.join(build, 'snippets.cu');
  fs.writeFileSync(file, source);
  execFileSync('nvcc', ['-w', '-c', file, '-o', `${file}.o`]);
});
