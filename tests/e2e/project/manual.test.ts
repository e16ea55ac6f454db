// The manual is true: its commands run, its flags are the program's, and its links lead somewhere.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command, Option } from 'commander';
import { describe, expect, test } from 'vitest';
import { defineCommand } from '../../../src/cli/flags/options.js';
import { definitionOf, SUBCOMMANDS } from '../../../src/cli/subcommands.js';
import { projectRoot } from '../../setup/cache.mjs';
import type { Run } from '../../support/index.js';
import { retimedFindings } from '../../support/made-up/retimed-findings.js';
import {
  anchorsOf,
  type Block,
  codeSpansOf,
  commandsOf,
  linksOf,
  pages,
  readPage,
} from '../../support/manual.js';
import { newDesk } from '../../support/reader-desk.js';

/** Every other command of a shell block is run. */
const NOT_RUN = [
  { command: /^(sudo )?(npm|npx|git|apt|apt-get|tar) /, why: 'it installs, builds or tests rocprof-ts' },
  { command: /^bash \.ci\/run$/, why: 'it runs these tests' },
  { command: /^hipcc -g -o loop loop\.hip$/, why: 'the block of C++ before it is compiled in its place' },
  { command: /^srun /, why: 'it needs a Slurm cluster' },
];

/** What may be run at all: a new kind of command is added here or above. */
const KNOWN = /^((for .*; do |mpirun .* |bin\/|eval "\$\()?rocprof-ts |sqlite3 |alias |rm -rf new$)/;

function commandsToRun(block: Block): string[] {
  const commands = commandsOf(block);
  // What follows tar works on the archive, which is not built here.
  const unpacking = commands.findIndex((command) => /^(sudo )?tar /.test(command));
  return commands
    .slice(0, unpacking < 0 ? undefined : unpacking)
    .filter((it) => !NOT_RUN.some(({ command }) => command.test(it)));
}

function expectSuccess(command: string, { exitCode, stderr }: Run): void {
  const context = `${command}\n${stderr}`;
  expect(exitCode, context).toBe(0);
  expect(stderr, context).not.toMatch(/rocprof-ts: (error|warning)/);
  // The program ends before the first period begins.
  if (command.includes(' -- ') && !command.includes(' -P ')) {
    expect(stderr, context).toContain('rocprof-ts: complete');
  }
}

/** The lines that are the same on every machine. */
const steadyLines = (text: string): string[] =>
  text.match(/^rocprof-ts: (Opened|records|complete).*/gm)?.map((it) => it.replace(/\d+/g, 'N')) ?? [];

/** What the tutorial's output shows whatever the times: a line's launches, the fall in calls, and the gate's reason. */
const TUTORIAL_SHOWS = [
  /loop\.hip:10 main +200 /,
  /hipFree +200 → 1 /,
  /hipFree: Its count went from 1 to 200/,
];

function expectTutorialFinding(folder: string): void {
  const findings = retimedFindings(join(folder, 'before/loop_results.capture'), { kernelNs: 20_000 });
  expect(findings[0]).toMatchObject({
    rule: 'alloc-in-loop',
    evidence: expect.stringMatching(/loop\.hip:9\).*loop\.hip:12\)/),
  });
}

const withCommands = pages.filter(({ blocks }) => blocks.flatMap(commandsToRun).length > 0);

test.each(withCommands)('the commands of $path run, in their order', async ({ path, blocks }) => {
  const desk = await newDesk();
  for (const block of blocks) {
    if (block.language === 'yaml') writeFileSync(join(desk.folder, 'jobs.yaml'), block.text);
    if (block.language === 'python') writeFileSync(join(desk.folder, 'example.py'), block.text);
    if (block.language === 'cpp' && path === 'docs/tutorial.md') await desk.compile(block.text);
    const commands = block.language === 'python' ? ['python example.py'] : commandsToRun(block);
    let printed = '';
    for (const command of commands) {
      if (block.language !== 'python') expect(command).toMatch(KNOWN);
      const run = await desk.type(command);
      if (/^Failed: /m.test(block.text)) expect(run?.exitCode, command).toBe(1);
      else if (run) expectSuccess(command, run);
      printed += run?.stderr ?? '';
      if (path === 'docs/tutorial.md')
        for (const shown of TUTORIAL_SHOWS) if (shown.test(block.text)) expect(run?.stdout).toMatch(shown);
    }
    if (printed) expect(steadyLines(printed)).toEqual(expect.arrayContaining(steadyLines(block.text)));
  }
  if (path === 'docs/tutorial.md') expectTutorialFinding(desk.folder);
  const server = await desk.leave();
  if (server) expectSuccess('rocprof-ts -- ./server', server);
});

test('every message that troubleshooting lists is in the source', () => {
  const source = ['bin', 'src', 'native/stub']
    .map((folder) => join(projectRoot, folder))
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
    )
    .filter((path) => /\.(ts|cpp)$/.test(path))
    .map((path) => readFileSync(path, 'utf8'))
    .join('\n');
  const firstCells = readPage('docs/troubleshooting.md').prose.match(/^\| `[^|]+/gm) ?? [];
  const messages = firstCells.flatMap((cell) => Array.from(cell.matchAll(/`([^`]+)`/g), ([, text]) => text));
  expect(messages.length).toBeGreaterThan(30);
  const fixedParts = messages.flatMap((message) => message.split('…').map((part) => part.trim()));
  expect(fixedParts.filter((part) => !source.includes(part))).toEqual([]);
});

describe('flags', async () => {
  const RUN = 'the run';
  const commands = new Map<string, Command>([[RUN, defineCommand()]]);
  for (const subcommand of SUBCOMMANDS) commands.set(subcommand.name, await definitionOf(subcommand));

  /** Where a reader would look. The default is options.md. */
  const HOMES: Record<string, string[]> = {
    [RUN]: ['options', 'choosing', 'from-rocprofv3'],
    report: ['report'],
    diff: ['diff'],
    query: ['saved-traces'],
    convert: ['saved-traces', 'options', 'choosing'],
    merge: ['saved-traces', 'options', 'choosing'],
    ctl: ['servers'],
  };
  /** These also name the flags of build tools and benchmarks. */
  const ABOUT_OTHER_TOOLS = /^(README|docs\/(architecture|install|performance|testing))\.md$/;

  const flagsIn = (text: string): string[] => text.match(/(?<![^\s[])(--[a-z][\w*-]*|-[A-Za-z]\b)/g) ?? [];
  const flagsOf = ({ options }: Command): string[] =>
    options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat());
  const unknownIn = (text: string, known: string[]): string[] =>
    flagsIn(text).filter((flag) => {
      const pattern = new RegExp(`^${flag.replaceAll('*', '.+')}$`);
      return ![...known, '-h', '--help'].some((it) => pattern.test(it));
    });

  test.each([...commands])('each of %s is documented', (name, command) => {
    const flagsOn = (home: string) => codeSpansOf(readPage(`docs/${home}.md`)).flatMap(flagsIn);
    const atHome = (HOMES[name] ?? ['options']).flatMap(flagsOn);
    const isAtHome = ({ short, long }: Option) => atHome.some((flag) => flag === short || flag === long);
    expect(command.options.filter((option) => !isAtHome(option)).map(({ flags }) => flags)).toEqual([]);
    // One spelling will do there, if options.md has the other.
    const spelled = [...atHome, ...flagsOn('options')];
    expect(flagsOf(command).filter((flag) => !spelled.includes(flag))).toEqual([]);
  });

  test.each(pages)('$path names none that is unknown', (page) => {
    const all = [...commands.values()].flatMap(flagsOf);
    const unknown = [...codeSpansOf(page), ...page.blocks.flatMap(commandsOf)].flatMap((code) => {
      if (code.startsWith('-')) return ABOUT_OTHER_TOOLS.test(page.path) ? [] : unknownIn(code, all);
      const [, word, words] = /\brocprof-ts (?=(\S+))(.*?)(?: -- |$)/.exec(code) ?? [];
      const command = commands.get(word) ?? commands.get(RUN);
      return words && command ? unknownIn(words, flagsOf(command)) : [];
    });
    expect(unknown).toEqual([]);
  });

  test('the synopsis has every subcommand', () => {
    const [synopsis] = readPage('docs/options.md').blocks;
    const names = synopsis.text.match(/(?<=^rocprof-ts )\w+/gm);
    expect(names).toEqual(SUBCOMMANDS.map(({ name }) => name));
  });
});

describe('links', () => {
  const targetsOf = (page: (typeof pages)[number]) =>
    linksOf(page)
      .filter((link) => !/^\w+:/.test(link))
      .map((link) => {
        const [file, anchor] = link.split('#');
        return { link, anchor, path: file ? join(dirname(page.path), file) : page.path };
      });

  test.each(pages)('those of $path lead to a file, and to its heading', (page) => {
    const broken = targetsOf(page).filter(
      ({ path, anchor }) =>
        !existsSync(join(projectRoot, path)) || (anchor && !anchorsOf(readPage(path)).includes(anchor)),
    );
    expect(broken.map(({ link }) => link)).toEqual([]);
  });

  test('every page can be reached from the README', () => {
    const reached = new Set(['README.md']);
    for (const path of reached) {
      const page = pages.find((it) => it.path === path);
      for (const target of page ? targetsOf(page) : []) reached.add(target.path);
    }
    expect(pages.map(({ path }) => path).filter((path) => !reached.has(path))).toEqual([]);
  });
});
