// Our writers and the C++ baseline, each timed per record in a process of its own, on one core.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import type { Output } from '../../src/formats/registry.js';
import { projectRoot } from '../setup/cache.mjs';
import { buildApp } from '../support/apps.js';
import type { Times } from './measure.js';

/** With the pass that checks and indexes the capture; `writing` is without. */
export type ExportTimes = Times & { readonly writing: Times };

/** Writes `<folder>/run_*`. */
export type Exporter = (capture: string, folder: string, output: Output) => Promise<ExportTimes>;

const lastCore = /Cpus_allowed_list:.*?(\d+)\n/.exec(
  readFileSync('/proc/self/status', 'utf8'),
)?.[1] as string;
export const ON_ONE_CORE: readonly string[] = ['taskset', '-c', lastCore];

/** Bundled as the CLI is, since tsx's modules run at another speed. */
export async function buildExporter(scratch: string): Promise<Exporter> {
  const outfile = join(scratch, 'export.cjs');
  await build({
    entryPoints: [join(projectRoot, 'tests/bench/programs/export.ts')],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    target: 'node20',
    define: { 'import.meta.dirname': JSON.stringify(join(projectRoot, 'dist')) },
  });
  const run = execa({ env: { NODE_PATH: join(projectRoot, 'node_modules') } });
  return async (capture, folder, output) =>
    JSON.parse(
      (await run`${ON_ONE_CORE} ${process.execPath} ${outfile} ${capture} ${folder} ${output}`).stdout,
    );
}

/** It has the rows of `files` in memory already, and must write the same bytes. */
export async function timeFprintf(files: readonly string[], folder: string): Promise<Times> {
  const { stdout } =
    await execa`${ON_ONE_CORE} ${await buildApp('../bench/programs/fprintf_csv')} ${folder} ${files}`;
  await expectCopies(files, folder);
  return JSON.parse(stdout);
}

export async function expectCopies(files: readonly string[], folder: string): Promise<void> {
  for (const file of files) await execa`cmp ${file} ${join(folder, basename(file))}`;
}
