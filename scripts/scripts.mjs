// Bundles the TypeScript, and the report page's files, into dist.

import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, buildSync } from 'esbuild';

/** @type {import('esbuild').BuildOptions} */
const COMMON = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  define: { 'import.meta.dirname': '__dirname' },
  // Few runs need these.
  external: [
    'better-sqlite3',
    'encoding-japanese',
    'yaml',
    'jsonc-parser',
    'ajv',
    'fastest-levenshtein',
    './execa.cjs',
  ],
  alias: { execa: './execa.cjs' },
  logLevel: 'warning',
};

// execa is an ES module, which Node 20 cannot require. It gets a file of its own, which only its users load.
buildSync({ ...COMMON, alias: {}, entryPoints: { execa: 'node_modules/execa/index.js' } });

buildSync({
  ...COMMON,
  entryPoints: {
    'rocprof-ts': 'bin/rocprof-ts.ts',
    worker: 'src/formats/writing/worker.ts',
    'analysis-worker': 'src/analysis/shares/worker.ts',
    'snapshot-worker': 'src/cli/run/snapshot-worker.ts',
    packer: 'src/cli/run/packing/packer-main.ts',
    generate: 'scripts/generate.ts',
    operations: 'scripts/operations.ts',
    precompile: 'scripts/precompile.ts',
  },
});

/**
 * Makes the modules that `importer` imports by a path that matches `filter` empty.
 * @param {string} importer
 * @param {RegExp} filter
 * @returns {import('esbuild').Plugin}
 */
function leaveOut(importer, filter) {
  return {
    name: 'leave-out',
    setup({ onResolve, onLoad }) {
      onResolve({ filter }, (it) =>
        it.importer.includes(importer) ? { path: it.path, namespace: 'unused' } : undefined,
      );
      onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
    },
  };
}

// The library only reads. The registry's writers would double its size, and add 6 ms to loading it.
await build({
  ...COMMON,
  plugins: [leaveOut('/src/formats/registry.ts', /\/(write|config)$/)],
  entryPoints: { index: 'src/library/index.ts' },
});

// The command itself is one function, for bin/rocprof-ts.ts. V8 would not notice that its bytecode is out of date.
rmSync('dist/cli.bytecode', { force: true });
await build({
  ...COMMON,
  // Commander wants this for subcommands that are programs of their own. We have none, and it takes 4 ms to load.
  plugins: [leaveOut('/node_modules/commander/', /^node:child_process$/)],
  entryPoints: { cli: 'src/cli/start.ts' },
  outExtension: { '.js': '.js' },
  minifyWhitespace: true,
  minifySyntax: true,
  banner: { js: '(function (module, require, __dirname) {' },
  footer: { js: '})' },
});
// The script is read as ASCII, which saves 2 ms. esbuild escapes all but regular expressions.
const escaped = (/** @type {string} */ it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync('dist/cli.js', readFileSync('dist/cli.js', 'utf8').replace(/[\x80-\uffff]/g, escaped));

buildSync({
  entryPoints: ['src/report/page/page.ts', 'src/report/page/page.css'],
  bundle: true,
  target: 'es2022',
  outdir: 'dist/page',
  logLevel: 'warning',
});
for (const name of ['uPlot.iife.min.js', 'uPlot.min.css'])
  copyFileSync(`node_modules/uplot/dist/${name}`, `dist/page/${name}`);
copyFileSync('node_modules/uplot/LICENSE', 'dist/page/uPlot.LICENSE');
