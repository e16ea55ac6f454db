// Bundles the TypeScript, and the report page's files, into dist.

import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build, buildSync } from 'esbuild';

/** Few runs need these packages, so each gets a file of its own. */
const LAZY = Object.fromEntries(
  ['ajv', 'ajv/dist/2020', 'better-sqlite3', 'encoding-japanese', 'execa', 'jsonc-parser', 'yaml'].map(
    (name) => [name, `./${name.replaceAll('/', '-')}.cjs`],
  ),
);

/** @type {import('esbuild').BuildOptions} */
const COMMON = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  define: { 'import.meta.dirname': '__dirname' },
  external: Object.values(LAZY),
  alias: LAZY,
  logLevel: 'warning',
};

buildSync({
  ...COMMON,
  alias: {},
  // The main file of jsonc-parser hides its imports from a bundler.
  mainFields: ['module', 'main'],
  entryPoints: Object.entries(LAZY).map(([name, file]) => ({ in: name, out: basename(file, '.cjs') })),
});

buildSync({
  ...COMMON,
  entryPoints: {
    worker: 'src/formats/writing/worker.ts',
    'analysis-worker': 'src/analysis/shares/worker.ts',
    'snapshot-worker': 'src/cli/run/snapshot-worker.ts',
    packer: 'src/cli/run/packing/packer-main.ts',
    generate: 'scripts/generate.ts',
    operations: 'scripts/operations.ts',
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

// The command itself is one function, for bin/rocprof-ts.ts.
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
const cli = readFileSync('dist/cli.js', 'utf8').replace(/[\x80-\uffff]/g, escaped);
writeFileSync('dist/cli.js', cli);

const hash = createHash('sha256').update(cli).digest('hex').slice(0, 16);
for (const file of readdirSync('dist')) {
  if (file.includes('.bytecode') && !file.includes(hash)) rmSync(`dist/${file}`);
}
buildSync({
  ...COMMON,
  target: 'node10',
  define: { ...COMMON.define, CLI_HASH: JSON.stringify(hash) },
  entryPoints: ['bin/rocprof-ts.ts'],
});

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
