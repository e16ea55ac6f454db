// What the subcommands that read saved traces share.
import { statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { type Command, Option } from 'commander';
import type { Cut } from '../../analysis/cut';
import { concernsPool } from '../../analysis/memory/pool';
import { UsageError } from '../../base/errors';
import { makeFolders } from '../../base/files/folders';
import { blaming } from '../../base/files/output-error';
import { type Opened, openTraces } from '../../formats/read';
import type { Found } from '../../formats/reading/inputs/find';
import type { Needs } from '../../formats/reading/reader';
import { boundGarbage } from '../../formats/write';
import { joinTraces } from '../../model/joined';
import { recordCount, type Trace } from '../../model/trace';
import { say } from '../console';
import { cutOf } from '../flags/cut-flags';
import { parsePath } from '../flags/flags';

export const INPUT_HELP =
  "a capture, a rocpd database, a results JSON, rocprofv3's CSV files, a PyTorch trace, or a folder of them";

/** `report` and `diff` need only the arguments of HIP's copies and pools, and of RCCL and MPI. They nest calls by their times. */
const REPORT_NEEDS: Needs = {
  argumentsOf: (operation) =>
    operation.name.startsWith('hipMemcpy') ||
    concernsPool(operation) ||
    /^(RCCL|MPI)_API$/.test(operation.domain),
  ancestors: false,
  graphs: true,
};

export function tmpDirOption(): Option {
  return new Option('--tmp-dir <folder>', 'where temporary data goes (default: $TMPDIR, or /tmp)').argParser(
    parsePath,
  );
}

export function tmpFolderOf(command: Command): string {
  const { tmpDir } = command.opts<{ tmpDir?: string }>();
  if (tmpDir) blaming(tmpDir, () => makeFolders(tmpDir));
  return tmpDir || tmpdir();
}

export async function openInputs(
  paths: readonly string[],
  command: Command,
  found?: Found,
  needs?: Needs,
): Promise<Opened> {
  const cut = cutOf(command);
  // Only a kernel's cause tells when it was launched.
  const whole = await openTraces(
    paths,
    tmpFolderOf(command),
    found,
    cut ? { ...needs, causes: true } : needs,
  );
  const opened = cut ? await cutOpened(whole, cut, tmpFolderOf(command)) : whole;
  const { quiet, kernelRename } = command.opts();
  if (!quiet) say(...opened.notes.map((note) => `note: ${note}`));
  if (!quiet && kernelRename && lacksRanges(opened.trace))
    say(
      'note: --kernel-rename finds no kernel inside a range. Ranges are kept by a run with that flag or --marker-trace.',
    );
  await boundGarbage(opened.trace);
  return opened;
}

async function cutOpened(opened: Opened, cut: Cut, tmpFolder: string): Promise<Opened> {
  const { trace, inputOf } = opened;
  const cutOfPart = (await import('../../analysis/cut')).cutParts(trace, cut, tmpFolder);
  const entries = Array.from(inputOf, ([part, input]) => [cutOfPart.get(part) ?? part, input] as const);
  const parts = entries.map(([part]) => part);
  return { ...opened, trace: { ...joinTraces(parts), parts, close: trace.close }, inputOf: new Map(entries) };
}

/** With fewer records, V8 has no time to optimise anything. */
const MANY_RECORDS = 50_000;
const FEW_PROCESSES = 16;

export async function openForAnalysis(
  paths: readonly string[],
  command: Command,
  found: Found,
): Promise<Trace> {
  const { trace } = await openInputs(paths, command, found, REPORT_NEEDS);
  const records = trace.processes.reduce((sum, it) => sum + recordCount(it), 0);
  if (records > MANY_RECORDS) (await import('../../base/heap')).compileLess();
  if (records > MANY_RECORDS && trace.processes.length > FEW_PROCESSES)
    (await import('../../base/heap')).keepThreadsSmall();
  return trace;
}

/** Whether there are kernels, and none is known to have been launched in a range. */
function lacksRanges({ processes }: Trace): boolean {
  const launching = processes.filter(({ counts }) => counts.has('KERNEL_DISPATCH'));
  for (const process of launching)
    for (const { length, range } of process.read('dispatches'))
      if (range.subarray(0, length).some((id) => id > 0)) return false;
  return launching.length > 0;
}

/** Inputs are never modified, whatever name they are reached by. */
export function refuseOverwriting(
  { inputs }: { readonly inputs: Found['inputs'] },
  outputs: Iterable<string>,
  cure: string,
): void {
  const idOf = (path: string): string | undefined => {
    try {
      const { dev, ino } = statSync(path, { bigint: true });
      return `${dev} ${ino}`;
    } catch {
      return undefined;
    }
  };
  const ids = new Set(inputs.flatMap(({ paths }) => paths.flatMap((path) => idOf(path) ?? [])));
  for (const path of outputs) {
    if (ids.has(idOf(path) ?? ''))
      throw new UsageError(`${path} is an input, and would be replaced. ${cure}`);
  }
}
