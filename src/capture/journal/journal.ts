// A journal is what the collector writes: the rings' bytes as they came. native/protocol/capture_file.h has its form.
import { tmpdir } from 'node:os';
import { UserError } from '../../base/errors';
import { deathsIn } from '../../model/job/deaths';
import { withStartersMarked } from '../../model/job/workers';
import { type Ending, type Fate, fateOf } from '../../model/outcome/endings';
import { givenFlags, rangesText, SNAPSHOT } from '../../model/outcome/filters';
import { strayProblems } from '../../model/outcome/strays';
import { runProblems } from '../../model/outcome/verdict';
import type { Problem, Process, Trace } from '../../model/trace';
import { BlockFile } from '../../store/blocks';
import type { CaptureBytes } from '../header';
import { decodeEnd, decodeLaunch, type EndBlock, type LaunchBlock, runOf } from '../metadata';
import { findSymbols, type Wanted } from '../symbols/known';
import { type Block, CaptureFile } from './capture-file';
import { capturedProcess } from './captured-process';
import { Clock } from './clock';
import { AgentFacts, type Machine } from './facts/agent-facts';
import { OperationTable } from './facts/operation-table';
import {
  BLOCK_HEADER_BYTES,
  BlockType,
  cellsIn,
  FILE_HEADER_BYTES,
  LossCause,
  MAX_PID,
  Shortage,
  wideAt,
} from './layout';
import { killedBy, type NotedEnding, parseEnding, reapedFate, sightingOf } from './noted-ending';
import { isLater, type PageHeader, parsePageHeader } from './pages';
import { captureProblems, processProblems, recorderProblems } from './problems';
import { ProcessIndex } from './process-index';

const ANCHOR_BYTES = 16;
const LOSS_BYTES = 16;
/** The most records that can really be lost. A larger count comes from a counter that was overwritten. */
const MAX_LOSS = 2 ** 44;
const FROM_RINGS = [BlockType.Records, BlockType.Frames, BlockType.Unfinished, BlockType.Alive];

const hasOwner = ({ process, pid, thread }: Block): boolean =>
  process > 0 && pid <= MAX_PID && thread <= MAX_PID;

export interface JournalOptions {
  /**
   * The run that wrote the journal passes these blocks in: the last may not have fitted on disk, and the first is slow
   * to decode.
   */
  readonly end?: EndBlock;
  readonly launch?: LaunchBlock;
  /** Where names wait, if there are many. */
  readonly tmpFolder?: string;
  /** Whether this run wrote it, as `launch` implies. No other journal gets to say where a symbolizer lies. */
  readonly isOwn?: boolean;
}

/** Records of one thread that have passed their checks. They are the first `bytes` at `offset`. */
export interface CheckedRecords {
  readonly process: ProcessIndex;
  readonly thread: number;
  readonly offset: number;
  readonly bytes: number;
}

/** Checks and indexes a journal in one pass, which can follow the file as it grows. */
export class Journal {
  readonly file: CaptureFile;
  readonly launch: LaunchBlock;
  /** The first block as it is stored. */
  readonly launchBytes: Buffer;
  readonly clock = new Clock();
  /** By the key that the collector gave each. */
  readonly processes = new Map<number, ProcessIndex>();
  end?: EndBlock;
  /** How much of the file has been read. */
  position = FILE_HEADER_BYTES;
  /**
   * The records before this offset have all their facts, and the very times that a later reader will give them.
   * Rings are emptied in no order, so a kernel's record can precede the fact that names it. But between two
   * anchors the collector empties every ring.
   */
  settled = 0;

  private readonly isOwn: boolean;
  private lastAnchor = 0;
  private table?: OperationTable;
  private readonly nameFile: BlockFile;
  private lost?: PageHeader;
  private readonly endings = new Map<number, NotedEnding>();
  /** Records of threads that got no ring, by the cause. */
  private readonly ringless = new Map<Shortage, number>();
  /** Stray writes of the program's that cannot be traced to one process. */
  private scribbles = 0;

  constructor(
    bytes: CaptureBytes,
    { end, launch, tmpFolder = tmpdir(), isOwn = launch !== undefined }: JournalOptions = {},
  ) {
    this.file = new CaptureFile(bytes);
    const first: Block | undefined = this.file.blocks().next().value;
    const found = first?.type === BlockType.Launch && (launch ?? decodeLaunch(first.payload));
    if (!found) {
      throw new UserError(
        `${bytes.path} is cut or damaged in its first block, which names all the rest. Copy it again from its source.`,
      );
    }
    this.launch = found;
    this.isOwn = isOwn;
    this.launchBytes = Buffer.from(first.payload);
    this.position = endOf(first);
    this.end = end;
    this.nameFile = new BlockFile(tmpFolder);
  }

  get operations(): OperationTable {
    this.table ??= new OperationTable(this.launch.operations);
    return this.table;
  }

  /** Reads the blocks that are new. It yields after each, with its records if it has any. */
  *advance(): Generator<CheckedRecords | undefined> {
    const { file } = this;
    file.refresh();
    for (const block of file.blocks(this.position)) {
      this.position = endOf(block);
      if (block.type === BlockType.Records && hasOwner(block)) {
        const process = this.indexOf(block);
        yield {
          process,
          thread: block.thread,
          offset: block.offset,
          bytes: process.addRecords(block, this.lost),
        };
      } else {
        if (!this.add(block)) file.damagedBytes += BLOCK_HEADER_BYTES + block.payload.length;
        yield;
      }
    }
  }

  /** The machine, as far as the processes have described it yet. */
  machine(): Machine {
    return AgentFacts.machineOf(this.inOrder().map(({ facts }) => facts.agents));
  }

  /** The addresses on the stacks of all processes. */
  wantedSymbols(): Wanted {
    const all = this.inOrder().map(({ facts }) => facts);
    return {
      binaries: all.flatMap(({ stacks }) => stacks.wanted()),
      runtimes: this.isOwn ? all.flatMap(({ libraries }) => libraries.map(({ path }) => path)) : [],
    };
  }

  /** A process with those of its settled records that no earlier call took. */
  takeSettled(index: ProcessIndex): Process {
    return capturedProcess(this, index, index.extents.takeBefore(this.settled), this.machine(), {
      how: 'running',
    });
  }

  /** Reads the rest. The trace has the records that were not taken, and closes the journal. */
  finish(): Trace {
    for (const _ of this.advance());
    const { file, end, lost, scribbles, clock } = this;
    const processes = this.inOrder();
    const machine = this.machine();
    const lastOfProgram = processes.findLast(({ facts }) => facts.identity.pid === end?.programPid);
    const damaged = file.damagedBytes + scribbles + (lost?.lostNames ?? 0) > 0;
    const noted = new Map([...this.processes].map(([key, index]) => [index, this.endings.get(key)]));
    const overwritten = lost?.lostPosition
      ? { maxCaptureBytes: lost.maxBytes, untilNs: clock.originNs + BigInt(clock.timeAt(lost.lostStamp, 0)) }
      : undefined;
    const trace = traceOf(
      this.launch,
      end,
      processes.map((index) => {
        const fate = fateOfProcess(index, noted.get(index), end, index === lastOfProgram, damaged);
        const process = capturedProcess(this, index, index.extents, machine, fate);
        // What is in progress will be in a later snapshot.
        return end?.snapshot ? { ...process, unfinished: [] } : process;
      }),
      [
        ...captureProblems(end, file, this.ringless, scribbles),
        ...recorderProblems(lost),
        ...processes.flatMap((index) => [...processProblems(index)]),
      ],
      () => this.close(),
      lastOfProgram && noted.get(lastOfProgram),
      overwritten,
    );
    if (end?.snapshot) return trace;
    const sightings = processes.map((index) => sightingOf(noted.get(index), clock.originNs));
    const deaths = deathsIn(trace, sightings, clock.originNs + BigInt(clock.latestNs));
    return deaths.length > 0 ? { ...trace, deaths } : trace;
  }

  close(): void {
    this.file.close();
    this.nameFile.close();
  }

  private inOrder(): ProcessIndex[] {
    return [...this.processes].sort(([a], [b]) => a - b).map(([, index]) => index);
  }

  private indexOf({ process, pid }: Block): ProcessIndex {
    const index =
      this.processes.get(process) ??
      new ProcessIndex({ ...this.launch.launcher, pid }, this.operations, this.clock, this.nameFile, () =>
        findSymbols(this.wantedSymbols()),
      );
    this.processes.set(process, index);
    return index;
  }

  /** Returns whether the block makes sense. One of a later release's types is passed over. */
  private add(block: Block): boolean {
    const { type, payload } = block;
    if (type === BlockType.Anchor) {
      [this.settled, this.lastAnchor] = [this.lastAnchor, block.offset];
      return payload.length >= ANCHOR_BYTES && this.clock.addAnchor(payload);
    }
    if (type === BlockType.End) {
      const found = decodeEnd(payload);
      this.end = found ?? this.end;
      return found !== undefined;
    }
    if (type === BlockType.Page) {
      const page = parsePageHeader(payload);
      if (page && isLater(page, this.lost)) this.lost = page;
      return page !== undefined;
    }
    if (type === BlockType.Ending) {
      const noted = parseEnding(payload);
      if (noted) this.endings.set(noted.process, noted);
      return noted !== undefined;
    }
    if (type === BlockType.Loss) {
      if (payload.length < LOSS_BYTES) return false;
      this.addLoss(block);
    } else if (FROM_RINGS.includes(type)) {
      if (!hasOwner(block)) this.scribbles++;
      else if (type === BlockType.Frames) this.indexOf(block).addFrames(block);
      else if (type === BlockType.Unfinished) this.indexOf(block).addUnfinished(block, this.lost);
      else this.indexOf(block).alive = true;
    }
    return true;
  }

  private addLoss(block: Block): void {
    const cells = cellsIn(block.payload);
    const [cause, count] = [wideAt(cells, 0), wideAt(cells, 2)];
    const shortage = cells[4] ?? Shortage.None;
    if (cause === LossCause.NoRing && count <= MAX_LOSS)
      this.ringless.set(shortage, (this.ringless.get(shortage) ?? 0) + count);
    else if (!hasOwner(block)) this.scribbles++;
    else if (cause === LossCause.RingFull && count <= MAX_LOSS) this.indexOf(block).dropped += count;
    else this.indexOf(block).scribbles++;
  }
}

const endOf = ({ offset, payload }: Block): number => offset + Math.ceil(payload.length / 8) * 8;

/** For a run whose disk had no room even for the first block. */
export function lostCapture(launch: LaunchBlock, end: EndBlock): Trace {
  return traceOf(launch, end, [], [...captureProblems(end)], () => {});
}

function traceOf(
  launch: LaunchBlock,
  end: EndBlock | undefined,
  processes: readonly Process[],
  problems: readonly Problem[],
  close: () => void,
  ofProgram?: NotedEnding,
  overwritten?: Trace['overwritten'],
): Trace {
  const fate: Fate = end?.ending ? fateOfProgram(end.ending, ofProgram) : { how: 'unknown' };
  const isPartial = Boolean(end?.partial || end?.snapshot || launch.filters?.length || overwritten);
  const filters = launch.filters && [
    ...launch.filters,
    ...(end?.pauses ?? []),
    ...(end?.snapshot ? [SNAPSHOT] : []),
    ...givenFlags({ '--profile-mpi-ranks': rangesText(launch.settings.ranks) }),
  ];
  const trace = {
    ...runOf(launch),
    fate,
    processes: withStartersMarked(launch, processes, end?.leftOutRank),
    problems,
    isPartial,
    filters,
    heldUpNs: end?.heldUpNs,
    ...(overwritten && { overwritten }),
    close,
  };
  return end?.snapshot
    ? trace
    : {
        ...trace,
        problems: [
          ...problems,
          ...runProblems(trace, end?.leftOutRank),
          ...strayProblems(end?.strays ?? [], processes),
        ],
      };
}

const fateOfProgram = (ending: Ending, noted: NotedEnding | undefined): Fate =>
  'signal' in ending ? killedBy(ending.signal, noted) : fateOf(ending);

/** A process records its own exit unless it is killed. The parent that waited for it may know more. */
function fateOfProcess(
  index: ProcessIndex,
  noted: NotedEnding | undefined,
  end: EndBlock | undefined,
  isProgram: boolean,
  damaged: boolean,
): Fate {
  const goodbye = index.facts.exit?.fate;
  if (goodbye?.how === 'exec') return goodbye;
  if (isProgram && end?.ending) return fateOfProgram(end.ending, noted);
  const told = reapedFate(noted) ?? goodbye;
  if (told) return told;
  if (noted?.fatalSignal) return killedBy(noted.fatalSignal, noted);
  if (index.alive) return { how: 'running' };
  const goodbyeMayBeLost =
    !end || end.snapshot || end.writeFailure || damaged || index.dropped > 0 || index.scribbles > 0;
  return { how: goodbyeMayBeLost ? 'unknown' : 'killed' };
}
