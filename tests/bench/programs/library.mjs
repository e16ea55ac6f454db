// library.mjs LIBRARY records CAPTURE, or library.mjs LIBRARY live COMMAND...: uses a release's library as a
// script would, and prints how many of the decoder's kernels, and of their launches with arguments, it was given.
import { createRequire } from 'node:module';

const [library, mode, ...words] = process.argv.slice(2);
const { openTrace, TracedRun } = createRequire(import.meta.url)(library);
const seen = { kernels: 0, launches: 0 };

/** @param {import('../../../src/library/index.js').TraceRecord & { phase?: string }} record */
function count(record) {
  if (record.type === 'dispatch' && record.kernelName.includes('tile_kernel')) seen.kernels++;
  if (record.type === 'call' && record.operation === 'hipLaunchKernel' && record.phase !== 'enter')
    seen.launches += Number(Boolean(record.args?.numBlocks));
}

if (mode === 'records') {
  const trace = await openTrace(words[0]);
  for (const record of trace.records()) count(record);
  trace.close();
} else {
  await new TracedRun(words, { stdio: 'ignore' })
    .subscribe('HIP_RUNTIME_API', count)
    .subscribe('KERNEL_DISPATCH', count)
    .start();
}
console.log(JSON.stringify(seen));
