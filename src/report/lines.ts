// The user's own lines, in words.
import { basename } from 'node:path';
import { shortName } from '../analysis/kernels/short-names';
import { type Line, Stakes } from '../analysis/lines/sites';
import type { LineTime } from '../analysis/lines/stack-time';
import { groupBy } from '../base/group-by';
import { brief } from '../base/text/shorten-names';
import { grouped } from '../base/text/text';
import { percentText } from '../base/text/units';
import { qualifiedName } from '../model/stacks/own-code';
import { time } from './cells';
import { figure, type Listing, tableOf } from './document';

const FUNCTION_WIDTH = 40;
const KERNEL_WIDTH = 28;
/** A second line is named if it has this share of what is at stake. */
const ALSO_NAMED = 0.25;

/** `function (file:line)`, or `function (binary)`. */
function wholeText({ function: name, file, line, binary }: Line): string {
  const place = line ? `${file}:${line}` : (file ?? binary);
  return name && place ? `${name} (${place})` : (name ?? place ?? '(no line)');
}

/** The function's name, without its types. */
const functionText = ({ function: name, binary }: Line): string | null =>
  name && brief((binary && qualifiedName(name)) || name, FUNCTION_WIDTH);

/** The line, without folders or types. */
export function lineText(line: Line): string {
  const [file, binary] = [line.file, line.binary].map((path) => path && basename(path));
  return wholeText({ function: functionText(line), file, line: line.line, binary });
}

export function linesTable(lines: readonly LineTime[] | undefined, most: number): Listing[] {
  const paths = new Set(lines?.flatMap(({ file }) => file ?? []));
  const namesakes = groupBy(paths, (path) => basename(path));
  /** A path with as many folders as are needed to tell it from other files of its name. */
  function pathText(path: string): string {
    const parts = path.split('/');
    const others = namesakes.get(basename(path))?.filter((other) => other !== path) ?? [];
    const endings = parts.map((_, count) => parts.slice(-count - 1).join('/'));
    return endings.find((ending) => !others.some((other) => `/${other}`.endsWith(`/${ending}`))) ?? path;
  }
  /** The place comes first, as a narrow terminal cuts the end. */
  function title(line: Line): string {
    if (!line.file || !line.line) return lineText(line);
    return `${pathText(line.file)}:${line.line} ${functionText(line) ?? ''}`.trim();
  }
  return tableOf(
    'Lines',
    lines ?? null,
    most,
    {
      Line: title,
      Launches: ({ launches }) => figure(launches, grouped),
      'GPU time': ({ gpu_ns }) => time(gpu_ns),
      Share: ({ share }) => figure(share, percentText),
      'Main kernel': ({ kernels: [main, ...next], other_kernels }) => {
        const more = next.length + other_kernels;
        return brief(shortName(main.name), KERNEL_WIDTH) + (more > 0 ? ` +${grouped(more)}` : '');
      },
    },
    wholeText,
  );
}

/** What a finding says of the line at fault. */
export interface Blame {
  /** A sentence with a space before it. Empty without a line. */
  readonly words: string;
  readonly line?: Line & { readonly caller?: Line };
}

/** Names the line with the most at stake, as in `The wait` `is at solve (cg.hip:88).` */
export function blame(what: string, ...all: readonly (Stakes | undefined)[]): Blame {
  const stakes = all.reduce<Stakes>((sum, it) => sum.merge(it), new Stakes());
  const [first, ...others] = Array.from(
    groupBy(stakes, ([{ line }]) => line),
    ([line, sites]) => ({ line, sites, stake: sites.reduce((sum, [, stake]) => sum + stake, 0) }),
  )
    .filter(({ stake }) => stake > 0)
    .sort((a, b) => b.stake - a.stake);
  if (!first) return { words: '' };
  const { line, sites, stake } = first;
  const whole = others.reduce((sum, it) => sum + it.stake, stake);
  const caller = sites.find(([, ofSite]) => ofSite > stake / 2)?.[0].caller;
  const from = caller ? `, called from ${lineText(caller)}` : '';
  const share = stake < (1 - ALSO_NAMED) * whole ? `, for ${percentText(stake / whole)} of it` : '';
  const [second] = others.filter((it) => it.stake > ALSO_NAMED * whole);
  const next = second ? `; ${lineText(second.line)} has ${percentText(second.stake / whole)}` : '';
  return {
    words: ` ${what} is at ${lineText(line)}${from}${share}${next}.`,
    line: { ...line, ...(caller && { caller }) },
  };
}
