// Opens a capture of version 2. Every checksum is tested first, so that the counts are of what can be read.
import { addon } from '../../base/addon/addon';
import { UserError } from '../../base/errors';
import { counted } from '../../base/text/text';
import type { Agent } from '../../model/agent';
import { TABLES, type Table } from '../../model/batch';
import type { Domain, Operation } from '../../model/operation';
import type { Frame, Stacks } from '../../model/stacks/stacks';
import { Tallies, Tally } from '../../model/tallies';
import type { Problem, Process, Trace } from '../../model/trace';
import { BlockReader, type Place } from '../../store/blocks';
import { PAGE_NAMES, StoredNames } from '../../store/names';
import { type RowBlock, readTable } from '../../store/tables';
import type { CaptureBytes } from '../header';
import { FILE_HEADER_BYTES } from '../journal/layout';
import { decodeLaunch, runOf } from '../metadata';
import { listOf, mapOf, tupleOf, whole } from '../shape';
import {
  type Contents,
  decimal,
  INDEX_AT,
  isContents,
  isDomain,
  MAX_BLOCK_BYTES,
  type ProcessContents,
  type StackContents,
  type StoredTallies,
} from './contents';
import { agentsIn, codeIn, descriptionIn } from './description';
import { RowChecker } from './row-checker';
import { framesIn, PAGE_STACKS, storedStacks } from './stacks';

const CURE = 'Copy it again from its source.';

/** Where a process can be opened again. The checksum is that of its description. */
export interface ProcessSource {
  readonly path: string;
  readonly checksum?: number;
}

/** A view that changes the records of a process gives it another `read`, and so has no source. */
const sources = new WeakMap<Process['read'], ProcessSource>();

export const sourceOf = ({ read }: Process): ProcessSource | undefined => sources.get(read);

export function readPacked(bytes: CaptureBytes): Trace {
  const { contents, blocks } = readIndex(bytes);
  const launch = blocks.isWhole(contents.launch) && decodeLaunch(blocks.read(contents.launch));
  if (!launch) throw unreadable(bytes);
  const reader = new ProcessReader(blocks, contents, launch.operations);
  const processes = contents.processes.flatMap((stored) => {
    const process = reader.read(stored);
    if (process) sources.set(process.read, { path: bytes.path, checksum: stored.description.checksum });
    return process ?? [];
  });
  const { fate, isPartial, filters, heldUpNs, deaths, overwritten } = contents;
  return {
    ...runOf(launch),
    ...{ fate, isPartial, filters, heldUpNs, processes },
    ...(deaths && { deaths }),
    problems: [...damageProblems(blocks, reader.lostRecords), ...contents.problems],
    overwritten: overwritten && { ...overwritten, untilNs: BigInt(overwritten.untilNs) },
    close: () => bytes.close(),
  };
}

const unreadable = ({ path }: CaptureBytes): UserError =>
  new UserError(`${path} is cut or damaged in its index, which names all the rest. ${CURE}`);

function* damageProblems({ cutBytes, damagedBytes }: Blocks, lostRecords: number): Generator<Problem> {
  const loss = lostRecords > 0 ? `, with ${counted(lostRecords, 'record')}` : '';
  if (cutBytes > 0)
    yield {
      kind: 'cut',
      message: `the capture is cut short: ${counted(cutBytes, 'byte')} are missing${loss}. ${CURE}`,
    };
  if (damagedBytes > 0) {
    const message = `${counted(damagedBytes, 'byte')} of the capture are damaged and were skipped${cutBytes ? '' : loss}. ${CURE}`;
    yield { kind: 'damaged', message };
  }
}

/** One buffer for the blocks of all captures. */
let underTest = Buffer.alloc(0);

/** The blocks that follow `start` in the file. */
class Blocks extends BlockReader {
  cutBytes = 0;
  damagedBytes = 0;
  /** By offset, as processes share blocks. */
  private readonly tested = new Map<number, { place: Place; isWhole: boolean }>();

  constructor(
    private readonly bytes: CaptureBytes,
    private readonly start: number,
  ) {
    super({ read: (target, offset) => bytes.read(target as Uint8Array, start + offset) }, bytes.path);
  }

  isWhole(place: Place): boolean {
    const known = this.tested.get(place.offset);
    if (known?.place.bytes === place.bytes) return known.isWhole;
    const isWhole = this.test(place);
    this.tested.set(place.offset, { place, isWhole });
    return isWhole;
  }

  /** Undefined if the block is lost. Throws if `parse` finds no sense in one that is whole. */
  json<T>(place: Place, parse: (json: unknown) => T | undefined): T | undefined {
    if (!this.isWhole(place)) return undefined;
    const text = this.read(place).toString();
    let json: unknown;
    try {
      json = JSON.parse(text);
    } catch {
      throw this.damaged();
    }
    const value = parse(json);
    if (value === undefined) throw this.damaged();
    return value;
  }

  private test({ offset, bytes, checksum }: Place): boolean {
    if (this.start + offset + bytes > this.bytes.size) {
      this.cutBytes += bytes;
      return false;
    }
    if (underTest.length < bytes) underTest = Buffer.allocUnsafe(2 * bytes);
    const stored = underTest.subarray(0, bytes);
    this.bytes.read(stored, this.start + offset);
    if (addon.checksum(stored) === checksum) return true;
    this.damagedBytes += bytes;
    return false;
  }
}

function readIndex(file: CaptureBytes): { contents: Contents; blocks: Blocks } {
  if (file.size < INDEX_AT) throw unreadable(file);
  const words = new Uint32Array(3);
  file.read(new Uint8Array(words.buffer), FILE_HEADER_BYTES);
  const [bytes, plainBytes, checksum] = words;
  if (plainBytes > MAX_BLOCK_BYTES) throw unreadable(file);
  const parse = (json: unknown): Contents | undefined => (isContents(json) ? (json as Contents) : undefined);
  const contents = new Blocks(file, INDEX_AT).json({ offset: 0, bytes, plainBytes, checksum }, parse);
  if (!contents) throw unreadable(file);
  return { contents, blocks: new Blocks(file, INDEX_AT + bytes) };
}

class ProcessReader {
  lostRecords = 0;
  /** By the offset of their block. */
  private readonly agents = new Map<number, Agent[] | undefined>();
  private readonly checker: RowChecker;
  private frames?: readonly Frame[];

  constructor(
    private readonly blocks: Blocks,
    private readonly contents: Contents,
    private readonly operations: readonly Operation[],
  ) {
    this.checker = new RowChecker(operations);
  }

  /** Undefined if what describes the process is lost. */
  read(stored: ProcessContents): Process | undefined {
    const { blocks, operations, checker } = this;
    const { offset } = stored.agents;
    if (!this.agents.has(offset)) this.agents.set(offset, blocks.json(stored.agents, agentsIn));
    const agents = this.agents.get(offset);
    const code =
      agents &&
      blocks.json(stored.code, (json) => codeIn(json, agents.length, Boolean(this.contents.isPartial)));
    const description = blocks.json(stored.description, (json) => descriptionIn(json, operations));
    const all = (Object.keys(TABLES) as Table[]).flatMap((table) => stored.tables[table]);
    const isWhole = (block: RowBlock): boolean =>
      blocks.isWhole(block.columns) && (!block.arguments || blocks.isWhole(block.arguments));
    const kept = new Set(code && description ? all.filter(isWhole) : []);
    for (const block of all) if (!kept.has(block)) this.lostRecords += block.rows;
    if (!agents || !code || !description) return undefined;

    if (Math.ceil(stored.nameCount / PAGE_NAMES) !== stored.names.length) throw blocks.damaged();
    const pages = stored.names.map((page) => (blocks.isWhole(page) ? page : undefined));
    const { domains, ...described } = description;
    const counts = countsOf(kept, domains);
    const hasTallies = blocks.isWhole(stored.tallies) && kept.size === all.length;
    let tallies: Map<Domain, Tallies> | undefined;
    const process: Process = {
      ...{ ...described, ...code, operations, agents, counts },
      names: new StoredNames(blocks, pages, stored.nameCount),
      ...(stored.stacks && { stacks: this.readStacks(stored.stacks) }),
      talliesOf(domain) {
        if (hasTallies) tallies ??= blocks.json(stored.tallies, (json) => talliesIn(json, stored.nameCount));
        return tallies?.get(domain);
      },
      read: <T extends Table>(table: T, wanted?: readonly Domain[]) =>
        readTable(
          {
            ...{ table, file: blocks, operations, columns: this.contents.columns[table] },
            blocks: stored.tables[table].filter((block) => kept.has(block)),
            isSound: checker.of(process, table),
          },
          wanted,
        ),
    };
    return process;
  }

  private readStacks(stored: StackContents): Stacks {
    const { blocks } = this;
    const place = this.contents.frames;
    if (Math.ceil(stored.count / PAGE_STACKS) !== stored.pages.length) throw blocks.damaged();
    const hasFrames = place && blocks.isWhole(place);
    const pages = stored.pages.map((page) => (blocks.isWhole(page) && hasFrames ? page : undefined));
    return storedStacks(blocks, stored, pages, () => {
      this.frames ??= place && blocks.json(place, framesIn);
      return this.frames ?? [];
    });
  }
}

/** In the order of `domains`. */
function countsOf(blocks: Iterable<RowBlock>, domains: readonly Domain[]): Map<Domain, number> {
  const counts = new Map(domains.map((domain) => [domain, 0]));
  for (const block of blocks) {
    for (const [domain, count] of Object.entries(block.counts) as [Domain, number][])
      counts.set(domain, (counts.get(domain) ?? 0) + count);
  }
  return new Map([...counts].filter(([, count]) => count > 0));
}

function talliesIn(json: unknown, nameCount: number): Map<Domain, Tallies> | undefined {
  const count = (value: unknown): boolean => whole()(value) && value !== 0;
  if (
    !mapOf(listOf(tupleOf(whole(nameCount - 1), count, whole(), whole(), decimal, decimal)), isDomain)(json)
  )
    return undefined;
  const byDomain = new Map<Domain, Tallies>();
  for (const [domain, rows] of Object.entries(json as StoredTallies)) {
    const tallies = new Tallies();
    for (const [name, count, minNs, maxNs, total, squares] of rows) {
      const tally = new Tally(count, minNs, maxNs, BigInt(total), BigInt(squares));
      if (tally.variance < 0) return undefined;
      tallies.merge(name, tally);
    }
    byDomain.set(domain as Domain, tallies);
  }
  return byDomain;
}
