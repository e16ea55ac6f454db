// Every subcommand. The dispatch, the help and the completion all draw on this table.
import type { Command } from 'commander';
import type { Stub } from '../record/launch/stub';
import { newCommand, parseWords } from './flags/flags';

/** What the module of a subcommand exports. */
interface SubcommandModule {
  /** Adds the description, arguments and options. */
  define(command: Command): Command;
  /** Takes the parsed command, and returns the exit status. */
  act(command: Command, stub: Stub): number | Promise<number>;
}

export interface Subcommand {
  readonly name: string;
  readonly summary: string;
  /** Lazy, so that a traced run does not pay for it. */
  load(): Promise<SubcommandModule>;
}

export const SUBCOMMANDS: readonly Subcommand[] = [
  {
    name: 'report',
    summary: 'say where the time went, and what to do',
    load: () => import('./commands/report'),
  },
  {
    name: 'diff',
    summary: 'compare two runs, or fail on a regression',
    load: () => import('./commands/diff'),
  },
  { name: 'query', summary: 'run SQL on a trace', load: () => import('./commands/query') },
  {
    name: 'merge',
    summary: 'join processes, ranks and hosts in one file',
    load: () => import('./commands/merge'),
  },
  {
    name: 'convert',
    summary: 'make any output from a saved trace',
    load: () => import('./commands/convert'),
  },
  {
    name: 'ctl',
    summary: 'start, stop or snapshot a running --session',
    load: () => import('./commands/ctl'),
  },
  {
    name: 'list',
    summary: 'print the tracing kinds and their operations',
    load: () => import('./commands/list'),
  },
  {
    name: 'doctor',
    summary: 'check that a run could be traced here',
    load: () => import('./commands/doctor'),
  },
  {
    name: 'completion',
    summary: 'print a completion script for bash or zsh',
    load: () => import('./commands/completion'),
  },
];

export function subcommandNamed(name: string | undefined): Subcommand | undefined {
  return SUBCOMMANDS.find((subcommand) => subcommand.name === name);
}

export async function definitionOf({ name, load }: Subcommand): Promise<Command> {
  return (await load()).define(newCommand(`rocprof-ts ${name}`));
}

export async function runSubcommand(
  subcommand: Subcommand,
  words: readonly string[],
  stub: Stub,
): Promise<number> {
  const command = parseWords(await definitionOf(subcommand), words);
  return (await subcommand.load()).act(command, stub);
}
