import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { isPhysicalGpu, tempFolder } from '../../support/index.js';

test('the demo names the faulty line, writes the page and shows that the repair is faster', async () => {
  const env = { ROCPROF_TS_GPU: isPhysicalGpu ? 'physical' : 'virtual' };
  const inProject = execa({ cwd: projectRoot, preferLocal: true, env });
  const { stdout } = await inProject`tsx tests/demo/main.ts ${tempFolder()}`;
  const [, program, report, repair, diff] = stdout.replaceAll(/\s+/g, ' ').split('== ');

  const [, line] = program.match(/for \(.*?{ (\d+) check\(hipMalloc/) ?? [];
  expect(report).toMatch(/1\. alloc-in-loop/);
  expect(report).toContain(`The allocation is at main (heat.hip:${line}).`);
  expect(repair).toMatch(/hipMalloc.* for \(.* } .*hipFree/);
  expect(diff).toMatch(/The median step: [^%]*% faster/);

  const page = readFileSync(new URL(diff.split(' open ')[1]), 'utf8');
  expect(page).toContain(`heat.hip:${line}`);
});
