// The flags that say how to tell the outcome of a run or a conversion.
import type { Command } from 'commander';
import { addFlags, parsePath } from './flags';

export const LOG_LEVELS = ['fatal', 'error', 'warning', 'info', 'trace', 'env', 'config'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface Reporting {
  readonly quiet: boolean;
  readonly manifest?: string;
  readonly failOnIncomplete: boolean;
}

export function addReportingFlags(command: Command): Command {
  return addFlags(command.optionsGroup('Outcome:'), [
    {
      spelling: '--manifest <file>',
      help: 'write, as JSON, whether the trace is complete, and its processes and files',
      parse: parsePath,
    },
    { spelling: '--fail-on-incomplete', help: 'exit with 3 if anything is missing from the trace' },
    { spelling: '--quiet', help: 'print only errors and lost records' },
  ]);
}

export function reportingOf(command: Command): Reporting {
  const { quiet = false, manifest, failOnIncomplete = false } = command.opts<Partial<Reporting>>();
  return { quiet, manifest: manifest || undefined, failOnIncomplete };
}
