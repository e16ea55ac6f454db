// Checks what is made of captures whose damage their checksums do not show.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { openCapture } from '../../../src/capture/open';
import { targetsOf } from '../../../src/cli/results/outputs';
import { formatsWith } from '../../../src/formats/registry';
import { TaskRunner } from '../../../src/formats/writing/task';
import { type Batch, TABLES, type Table } from '../../../src/model/batch';
import { TABLE_OF_DOMAIN } from '../../../src/model/operation';
import { type Process, recordCount } from '../../../src/model/trace';
import { tempFolder } from '../index.js';
import { defaultOptions } from '../made-up/memory-context.js';

const MAY_BE_UNKNOWN = [
  'stack',
  'result',
  'agent',
  'sourceAgent',
  'pinned',
  'copyBytes',
  'copySource',
  'copyDestination',
  'copyPinned',
];

/** What the writers rely on. */
function expectSaneRows(process: Process): void {
  const { names, operations, agents, threads } = process;
  const sizes: Record<string, number> = {
    name: names.length,
    rangeName: names.length,
    stack: process.stacks?.length ?? 1,
    agent: agents.length,
    sourceAgent: agents.length,
    copySource: agents.length,
    copyDestination: agents.length,
  };
  const ids = [...process.kernels.keys(), ...process.codeObjects.keys()];
  const faults = ids.filter((id) => id > 1 << 16).map((id) => `code has the id ${id}`);
  let rows = 0;
  for (const table of Object.keys(TABLES) as Table[]) {
    for (const batch of process.read(table) as Iterable<Batch<Table>>) {
      rows += batch.length;
      for (let row = 0; row < batch.length; row++) {
        for (const column of TABLES[table]) {
          const value = batch[column][row];
          const sane = Number.isNaN(value)
            ? MAY_BE_UNKNOWN.includes(column)
            : Number.isSafeInteger(value) &&
              (value >= 0 || column === 'result') &&
              value < (sizes[column] ?? Infinity);
          if (!sane) faults.push(`${table}.${column} is ${value}`);
        }
        if (batch.end[row] < batch.start[row]) faults.push(`${table} ends before it starts`);
        if (!threads.includes(batch.thread[row])) faults.push(`${table} has an unlisted thread`);
        if (TABLE_OF_DOMAIN[operations[batch.operation[row]].domain] !== table)
          faults.push(`${table} has another table's operation`);
      }
    }
  }
  expect([faults, rows]).toEqual([[], recordCount(process)]);
}

/** Unless the capture is refused in plain words, its rows are sane and every writer takes them. */
async function expectWritten(path: string, folder: string): Promise<void> {
  const opened = openCapture(path);
  try {
    opened.processes.forEach(expectSaneRows);
    const summary = { ...defaultOptions().summary, all: true, file: 'summary' };
    const options = defaultOptions({ directory: folder, file: '%hostname%_%pid%', stats: true, summary });
    const runner = new TaskRunner(opened, { options, tmpFolder: folder }, () => {});
    for (const target of targetsOf(opened, options)) {
      for (const output of [...formatsWith('write'), 'summary', 'config'] as const) {
        const { files, failure } = await runner.run({ ...target, output });
        if (failure?.includes('is damaged')) throw new UserError(failure);
        expect(failure).toBeUndefined();
        expect(files.filter((file) => !file.startsWith(`${folder}/`))).toEqual([]);
        for (const file of files.filter((name) => name.endsWith('.json')))
          JSON.parse(readFileSync(file, 'utf8'));
      }
    }
  } finally {
    opened.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Writes to `path` a sample with the damage that `numbers` choose. */
export type Damage = (path: string, numbers: Iterator<number>) => void;

/** Tries `damage` once for each seed from `firstSeed` on. */
export async function fuzz(damage: Damage, firstSeed: number, runs: number): Promise<void> {
  const folder = tempFolder();
  const path = join(folder, 'damaged.capture');
  const failures: string[] = [];
  let written = 0;
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    damage(path, fc.sample(fc.noBias(fc.nat(2 ** 32 - 1)), { seed, numRuns: 500 }).values());
    await expectWritten(path, join(folder, 'out')).then(
      () => written++,
      (error) => error instanceof UserError || failures.push(`seed ${seed}: ${error.actual ?? error.stack}`),
    );
  }
  expect(failures).toEqual([]);
  expect(written).toBeGreaterThan(runs / 5);
}
