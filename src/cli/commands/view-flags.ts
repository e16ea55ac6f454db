// The flags that `report` and `diff` share.
import { isatty } from 'node:tty';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { blaming } from '../../base/files/output-error';
import { writeFully } from '../../base/files/write-fully';
import type { KernelNaming } from '../../model/views/kernel-names';
import type { Document } from '../../report/document';
import { markdown } from '../../report/markdown';
import { plainText } from '../../report/text';
import { addCutFlags } from '../flags/cut-flags';
import { parseWholeNumber } from '../flags/flags';
import { tmpDirOption } from './inputs';

const USUAL_WIDTH = 110;
const ROWS = { text: 5, markdown: 10 };

export function addViewFlags(command: Command): Command {
  return addCutFlags(command)
    .addOption(new Option('--json', 'print everything, as JSON').conflicts('markdown'))
    .option('--markdown', 'print Markdown, as for the summary of a CI job')
    .option(
      '--top <rows>',
      `of each table (default: ${ROWS.text}, or ${ROWS.markdown} in Markdown)`,
      parseRows,
    )
    .option('-M, --mangled-kernels', "keep kernels' symbols as they are")
    .option('-T, --truncate-kernels', 'name kernels without scope, template or parameters')
    .option('--kernel-rename', 'name kernels after the innermost pushed roctx range')
    .addOption(tmpDirOption());
}

function parseRows(text: string): number {
  if (parseWholeNumber(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be 1 or more.');
}

export function namingOf(command: Command): KernelNaming {
  const { mangledKernels = false, truncateKernels = false, kernelRename = false } = command.opts();
  return { mangled: mangledKernels, truncate: truncateKernels, rename: kernelRename };
}

/** Prints `data` as JSON, or its document. A baseline that a full disk cut short is an error. */
export function printView(command: Command, data: object, documentOf: (rows: number) => Document): void {
  const flags = command.opts<{ json?: boolean; markdown?: boolean; top?: number }>();
  const text = flags.json
    ? jsonLines(data)
    : flags.markdown
      ? markdown(documentOf(flags.top ?? ROWS.markdown))
      : plainText(documentOf(flags.top ?? ROWS.text), terminalWidth());
  toStdout(() => blaming('to stdout', () => writeFully(1, Buffer.from(text))));
}

/** Writes to stdout. It is no failure if the reader closes the pipe early, as `head` does. */
export function toStdout(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (((error as Error).cause as NodeJS.ErrnoException)?.code !== 'EPIPE') throw error;
  }
}

/** A line for each item of a list, which keeps a baseline small and its history readable. */
function jsonLines(data: object): string {
  const members = Object.entries(data).map(([key, value]) => {
    const items = Array.isArray(value) ? value.map((item) => `\n    ${JSON.stringify(item)}`) : [];
    return `  "${key}": ${items.length > 0 ? `[${items.join()}\n  ]` : JSON.stringify(value)}`;
  });
  return `{\n${members.join(',\n')}\n}\n`;
}

function terminalWidth(): number {
  return Math.min(160, Math.max(60, (isatty(1) && process.stdout.columns) || USUAL_WIDTH));
}
