// The flags that choose which kernels the outputs show.
import { type Command, InvalidArgumentError } from 'commander';
import type { KernelFilter } from '../../model/views/kernel-filter';
import { type Flag, parseRegex } from './flags';

type Iterations = NonNullable<KernelFilter['iterations']>;

/** rocprofv3's documents write `[1, 2, [5-8]]`, where brackets, commas and spaces only separate. */
function addIterations(text: string, earlier: Iterations = []): Iterations {
  const parts = text.replace(/\s*-\s*/g, '-').match(/[^\s,[\]]+/g) ?? [];
  const added = parts.map((part): [number, number] => {
    const [, first, last = first] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(part) ?? [];
    if (Number(first) >= 1 && Number(first) <= Number(last)) return [Number(first), Number(last)];
    throw new InvalidArgumentError('It takes launches from 1 and rising ranges of them, as in 1,5-8.');
  });
  return [...earlier, ...added];
}

export const KERNEL_FLAGS: readonly Flag[] = [
  {
    spelling: '--kernel-include-regex <regex>',
    help: 'show only the kernels whose names match',
    parse: parseRegex,
    inConvert: ({ kernelFilter }) => kernelFilter?.include,
  },
  {
    spelling: '--kernel-exclude-regex <regex>',
    help: 'do not show the kernels whose names match',
    parse: parseRegex,
    inConvert: ({ kernelFilter }) => kernelFilter?.exclude,
  },
  {
    spelling: '--kernel-iteration-range <range...>',
    help: 'show only these launches of each kernel, as in 1,5-8',
    parse: addIterations,
    inConvert: ({ kernelFilter }) =>
      kernelFilter?.iterations?.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(),
  },
];

export function kernelFilterOf(command: Command): KernelFilter | undefined {
  const { kernelIncludeRegex: include, kernelExcludeRegex: exclude, kernelIterationRange } = command.opts();
  const iterations = kernelIterationRange?.length > 0 ? kernelIterationRange : undefined;
  return include || exclude || iterations ? { include, exclude, iterations } : undefined;
}
