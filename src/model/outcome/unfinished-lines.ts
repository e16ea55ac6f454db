import { groupBy } from '../../base/group-by';
import { counted } from '../../base/text/text';
import { isGpuWork } from '../operation';
import { ownFrame } from '../stacks/own-code';
import { frameText } from '../stacks/stacks';
import type { Process, UnfinishedCall } from '../trace';
import { type KernelNaming, nameKernels } from '../views/kernel-names';

const MAX_NAME = 100;
const MAX_NAMES = 6;
const DEMANGLED: KernelNaming = { mangled: false, truncate: false, rename: false };

function shortened(name: string): string {
  return name.length > MAX_NAME ? `${name.slice(0, MAX_NAME).toWellFormed()}…` : name;
}

/**
 * Joins names, and leaves out the middle of a long list. Its ends matter most: the outermost range, and the call that
 * hangs.
 */
function joined(names: readonly string[], separator: string): string {
  const half = MAX_NAMES / 2;
  const middle = `(${names.length - MAX_NAMES} more)`;
  return (names.length > MAX_NAMES ? [...names.slice(0, half), middle, ...names.slice(-half)] : names).join(
    separator,
  );
}

interface Unfinished {
  /** By thread: its open ranges and calls, from the outermost. */
  readonly open: ReadonlyMap<number, string>;
  /** The kernels and copies. Empty without any. */
  readonly work: string;
}

/** What a process was in the middle of when it, or the run, ended, and from which lines if it has stacks. */
export function unfinishedLines(process: Process): string[] {
  if (process.unfinished.length === 0) return [];
  const { pid } = process;
  const { open, work } = unfinishedIn(process);
  return [
    ...(work ? [`unfinished on the GPU in process ${pid}: ${work}`] : []),
    ...Array.from(open, ([thread, calls]) => `still open in process ${pid}, thread ${thread}: ${calls}`),
  ];
}

/** The same in a few words, and of one thread: the main one, if that had anything open. */
export function activityOf(process: Process): string | undefined {
  if (process.unfinished.length === 0) return undefined;
  const { open, work } = unfinishedIn(process);
  const calls = open.get(process.pid) ?? open.values().next().value;
  return calls && work ? `${calls}, with ${work} unfinished on the GPU` : (calls ?? `${work} on the GPU`);
}

/** Such as ` from main (app.hip:12)`: the user's line that made `call`. Empty if the call has no stack. */
export function originText({ stacks }: Process, { stack }: UnfinishedCall): string {
  const frame = stack && stacks && ownFrame(stacks.at(stack));
  return frame ? ` from ${frameText({ ...frame, function: shortened(frame.function) })}` : '';
}

function unfinishedIn(process: Process): Unfinished {
  const { unfinished } = nameKernels(process, DEMANGLED);
  const from = (call: UnfinishedCall): string => originText(process, call);
  const isWork = ({ operation }: UnfinishedCall): boolean => isGpuWork(operation);
  const open = [
    ...groupBy(
      unfinished.filter((call) => !isWork(call)),
      ({ thread }) => thread,
    ),
  ].map(([thread, calls]) => {
    const names = calls.map(({ name, operation }) =>
      operation.domain === 'MARKER_API' ? `"${shortened(name)}"` : name,
    );
    return [thread, joined(names, ' > ') + (calls.map(from).findLast(Boolean) ?? '')] as const;
  });
  // Thousands of kernels can wait behind one that hangs. Grouping them first looks up each stack only once.
  const alike = groupBy(unfinished.filter(isWork), ({ name, stack }) => `${stack} ${name}`);
  const work = [...groupBy([...alike.values()], ([first]) => first.name + from(first)).values()].map(
    (groups) => {
      const launches = groups.flat();
      const [first] = launches;
      return (
        shortened(first.name) +
        (launches.length > 1 ? ` (${counted(launches.length, 'time')})` : '') +
        from(first)
      );
    },
  );
  return { open: new Map(open), work: joined(work, '; ') };
}
