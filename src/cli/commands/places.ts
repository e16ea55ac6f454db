// Where `convert` and `merge` put their outputs.
import { basename, dirname, join } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../base/errors';
import type { Destination, OutputOptions } from '../../formats/output-options';
import type { Opened } from '../../formats/read';
import type { Input } from '../../formats/reading/inputs/find';
import { chosenOutputs, formatsWith, REGISTRY } from '../../formats/registry';
import { stemOf } from '../../formats/rocprofv3/stem';
import type { Target } from '../../formats/write';
import { partsOf, partWith } from '../../model/joined';
import { processesWithRecords, type Trace } from '../../model/trace';
import { say } from '../console';
import { isDefaultName, outputStream } from '../results/output-names';
import { mergedDestination, namesMerged, targetsOf } from '../results/outputs';
import { endingsOf, fileInTheWay, freeForMerging, mergedEndings, type Plan } from '../results/replacing';
import { refuseOverwriting } from './inputs';

const CURE = 'Choose another place with -d or -o.';

/**
 * Chooses the outputs' names. If a file that must be kept is in the way, a default name changes and a chosen one is
 * refused.
 */
export async function placeOutputs(
  opened: Opened,
  options: OutputOptions,
  parser: Command,
): Promise<{ targets: Target[]; merged?: Destination }> {
  const { trace, inputOf } = opened;
  const { outputFile, manifest = '', quiet } = parser.opts();
  const isChosen = Boolean(outputFile) && !isDefaultName(options);
  const outputs: string[] = chosenOutputs(options);
  const avoided = new Set<string>();
  const propose = (): Target[] =>
    outputs.length > 0 ? targetsOfParts(opened, options, parser, avoided) : [];
  let targets = propose();
  let merged = options.merge ? mergedDestination(options) : undefined;
  if (outputStream(options) !== undefined) return { targets, merged };

  const readable = formatsWith('read').flatMap((it) => (outputs.includes(it) ? REGISTRY[it].endings : []));
  const refuseInputs = (): void => {
    const paths = targets.flatMap(({ destination }) => readable.map((ending) => destination.prefix + ending));
    const mergedPaths = merged ? mergedEndings(options).map((ending) => merged?.prefix + ending) : [];
    refuseOverwriting(opened, [...paths, ...mergedPaths, manifest], CURE);
  };
  const check = async (plan: Plan): Promise<void> => {
    const path = await fileInTheWay(plan);
    if (!path) return;
    if (plan.isChosen) throw new UsageError(`${path} may be rocprofv3's, and would be replaced. ${CURE}`);
    if (!quiet) say(`note: ${path} is kept, so the outputs get another name.`);
    avoided.add(plan.prefix);
  };
  for (let count = -1; count < avoided.size; targets = propose()) {
    count = avoided.size;
    refuseInputs();
    for (const { process: index, destination } of targets) {
      const process = trace.processes[index ?? -1];
      const [part, endings] = [partWith(trace, process), endingsOf(process, options)];
      if (endings.length > 0)
        await check({ prefix: destination.prefix, endings, isChosen, part, input: inputOf.get(part) });
    }
  }
  if (merged && isChosen && namesMerged(options))
    await check({ prefix: merged.prefix, endings: mergedEndings(options), isChosen, part: trace });
  else if (merged) merged = await freeForMerging(merged, trace, options);
  refuseInputs();
  return { targets, merged };
}

/** The `-o` that an input was written under, without its folders: an untrusted file must not choose where we write. */
export function patternOf({ settings }: Trace, { paths }: Input): string {
  return basename(settings.file || stemOf(paths[0]) || 'out').replace(/%cwd%|\{cwd\}/g, 'cwd');
}

/** Without -d and -o, each input's outputs lie beside it and are named after it. */
function targetsOfParts(
  { trace, inputOf }: Opened,
  options: OutputOptions,
  parser: Command,
  avoided: ReadonlySet<string>,
): Target[] {
  const { outputFile, outputDirectory } = parser.opts();
  const taken = new Set(avoided);
  const take = (prefix: string): boolean => !taken.has(prefix) && taken.add(prefix).size > 0;
  if (outputFile) return targetsOf(trace, options, { take });
  let firstIndex = 0;
  return partsOf(trace).flatMap((part) => {
    const input = inputOf.get(part) as Input;
    const [path] = input.paths;
    const directory = outputDirectory || dirname(path);
    const [offset, lone] = [firstIndex, processesWithRecords(part)];
    firstIndex += part.processes.length;
    // A lone process's file has its prefix, with whatever its run added to keep clear of other launchers.
    const file = input.format !== 'capture' || path.endsWith('_results.capture') ? stemOf(path) : '';
    const prefix = join(directory, file);
    const targets =
      file && lone.length === 1 && take(prefix)
        ? [{ process: part.processes.indexOf(lone[0]), destination: { directory, file, prefix } }]
        : targetsOf(part, { ...options, directory, file: patternOf(part, input) }, { take });
    return targets.map(({ process, destination }) => ({
      process: process === undefined ? process : process + offset,
      destination,
    }));
  });
}
