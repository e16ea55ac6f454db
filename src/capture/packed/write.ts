// Packs processes' rows as they come, and at the end writes them out behind their index.
import { addon } from '../../base/addon/addon';
import { writeFully } from '../../base/files/write-fully';
import type { Agent } from '../../model/agent';
import { TABLES, type Table } from '../../model/batch';
import type { Names } from '../../model/names';
import { DOMAINS } from '../../model/operation';
import { DomainTallies } from '../../model/tallies';
import type { Process, Trace } from '../../model/trace';
import { BlockFile, compress, type Place } from '../../store/blocks';
import { NameWriter } from '../../store/names';
import { storedColumns, TableWriter } from '../../store/tables';
import { CAPTURE_VERSION } from '../header';
import { FILE_HEADER_BYTES, FILE_MAGIC } from '../journal/layout';
import {
  type Contents,
  INDEX_AT,
  isContents,
  MAX_BLOCK_BYTES,
  type ProcessContents,
  type StoredTallies,
} from './contents';
import { storedAgents, storedCode, storedDescription } from './description';
import { StackWriter } from './stacks';

/** A domain with more names than this has no statistics in the index. They would be as large as its rows. */
const MOST_TALLIES = 1 << 16;
const COPY_BYTES = 1 << 20;
const ALL_TABLES = Object.keys(TABLES) as Table[];

const byTable = <T>(make: (table: Table) => T): Record<Table, T> =>
  Object.fromEntries(ALL_TABLES.map((table) => [table, make(table)])) as Record<Table, T>;

/** What is packed so far of one process. */
interface Packed {
  readonly tables: Record<Table, TableWriter<Table>>;
  readonly names: NameWriter;
  readonly tallies: DomainTallies;
  /** The rows refer to them by their places in this list. */
  agents: readonly Agent[];
}

/** Writes all of `trace` to `fd`. `launch` is its journal's first block. */
export function writeCapture(trace: Trace, launch: Buffer, fd: number, tmpFolder: string): void {
  const writer = new CaptureWriter(tmpFolder);
  try {
    writer.finish(trace, writer.addRest(trace), launch, fd);
  } finally {
    writer.close();
  }
}

export class CaptureWriter {
  /** All but the rows. It goes first, so that a capture that is cut short still has the rows before the cut. */
  private readonly front: BlockFile;
  private readonly rows: BlockFile;
  private readonly stacks: StackWriter;
  /** By the process's `names`, which stay the same object while the process grows. */
  private readonly packed = new Map<Names, Packed>();
  /** The last block of agents and of code, which the next process often has too. */
  private readonly recent = new Map<string, { json: string; place: Place }>();

  constructor(tmpFolder: string) {
    this.front = new BlockFile(tmpFolder, true);
    this.rows = new BlockFile(tmpFolder, true);
    this.stacks = new StackWriter(this.front);
  }

  /** Packs the rows that `process` gives, after those that it gave before. */
  add(process: Process): Packed {
    const { operations, names, agents } = process;
    const packed = this.packed.get(names) ?? {
      tables: byTable((table) => new TableWriter(table, this.rows, operations)),
      names: new NameWriter(this.front),
      tallies: new DomainTallies(operations, DOMAINS),
      agents,
    };
    if (packed.agents.some(({ nodeId }, index) => agents[index]?.nodeId !== nodeId))
      throw new Error(
        'The topology came after rows that depend on it, so the journal must be packed at once.',
      );
    packed.agents = agents;
    this.packed.set(names, packed);
    while (packed.names.length < names.length) packed.names.append(names.at(packed.names.length));
    for (const table of ALL_TABLES) {
      for (const batch of process.read(table)) {
        packed.tables[table].add(batch);
        packed.tallies.add(batch);
        for (const [domain, { size }] of packed.tallies)
          if (size > MOST_TALLIES) packed.tallies.leaveOut(domain);
      }
      packed.tables[table].flush();
    }
    return packed;
  }

  /** Packs the rest of `trace`, but for its stacks, whose symbols may not be known yet. */
  addRest(trace: Trace): ProcessContents[] {
    return trace.processes.map((process) => this.finishProcess(process));
  }

  /** Writes the whole capture. `added` is what `addRest` gave. */
  finish(trace: Trace, added: readonly ProcessContents[], launch: Buffer, fd: number): void {
    const { fate, problems, isPartial, filters, heldUpNs, deaths, overwritten } = trace;
    const launchPlace = this.front.append(launch);
    const processes = trace.processes.map(({ stacks }, index) => ({
      ...added[index],
      stacks: stacks && this.stacks.add(stacks),
    }));
    const frames = this.stacks.finish();
    const contents: Contents = {
      launch: launchPlace,
      frames,
      ...{ fate, problems, isPartial, filters, heldUpNs, deaths },
      overwritten: overwritten && { ...overwritten, untilNs: `${overwritten.untilNs}` },
      columns: byTable(storedColumns),
      processes: processes.map((process) => withRowsAt(this.front.scratch.size, process)),
    };
    const plain = Buffer.from(JSON.stringify(contents));
    // The journal is deleted once this returns, so a capture that would be refused must not be written.
    if (plain.length > MAX_BLOCK_BYTES || !isContents(contents))
      throw new Error('a block is larger than a capture allows');
    const index = compress(plain);
    const header = Buffer.alloc(INDEX_AT);
    header.writeUInt32LE(CAPTURE_VERSION, header.write(FILE_MAGIC, 'latin1'));
    for (const [word, value] of [index.length, plain.length, addon.checksum(index)].entries())
      header.writeUInt32LE(value, FILE_HEADER_BYTES + 4 * word);
    writeFully(fd, Buffer.concat([header, index]));
    copyBlocks(this.front, fd);
    copyBlocks(this.rows, fd);
  }

  close(): void {
    this.front.close();
    this.rows.close();
  }

  private finishProcess(process: Process): ProcessContents {
    const { tables, names, tallies } = this.add(process);
    this.packed.delete(process.names);
    names.flush();
    return {
      description: this.appendJson('description', storedDescription(process)),
      agents: this.appendJson('agents', storedAgents(process.agents)),
      code: this.appendJson('code', storedCode(process)),
      tallies: this.appendJson('tallies', storedTallies(tallies)),
      nameCount: names.length,
      names: names.pages as Place[],
      tables: byTable((table) => tables[table].blocks),
    };
  }

  private appendJson(sort: string, value: unknown): Place {
    const json = JSON.stringify(value);
    const last = this.recent.get(sort);
    const place = last?.json === json ? last.place : this.front.append(Buffer.from(json));
    this.recent.set(sort, { json, place });
    return place;
  }
}

function withRowsAt(start: number, process: ProcessContents): ProcessContents {
  const moved = (place: Place): Place => ({ ...place, offset: start + place.offset });
  const tables = byTable((table) =>
    process.tables[table].map((block) => ({
      ...block,
      columns: moved(block.columns),
      arguments: block.arguments && moved(block.arguments),
    })),
  );
  return { ...process, tables };
}

function copyBlocks({ scratch }: BlockFile, fd: number): void {
  const chunk = Buffer.allocUnsafe(Math.min(COPY_BYTES, scratch.size));
  for (let offset = 0; offset < scratch.size; offset += chunk.length) {
    const bytes = chunk.subarray(0, scratch.size - offset);
    scratch.read(bytes, offset);
    writeFully(fd, bytes);
  }
}

function storedTallies(byDomain: DomainTallies): StoredTallies {
  const stored: StoredTallies = {};
  for (const [domain, tallies] of byDomain) {
    stored[domain] = Array.from({ length: tallies.size }, (_, row) => {
      const { count, minNs, maxNs, totalNs, sumOfSquares } = tallies.tallyAt(row);
      return [tallies.nameAt(row), count, minNs, maxNs, `${totalNs}`, `${sumOfSquares}`];
    });
  }
  return stored;
}
