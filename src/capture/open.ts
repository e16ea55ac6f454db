import { tmpdir } from 'node:os';
import { UserError } from '../base/errors';
import { type Fate, fateOf } from '../model/endings';
import type { Problem, Process, Trace } from '../model/trace';
import { runProblems } from '../model/verdict';
import { BlockFile } from '../store/blocks';
import { AgentFacts } from './journal/agent-facts';
import { type Block, CaptureFile } from './journal/capture-file';
import { capturedProcess } from './journal/captured-process';
import { Clock } from './journal/clock';
import { BLOCK_HEADER_BYTES, BlockType, cellsIn, LossCause, MAX_PID, wideAt } from './journal/layout';
import { OperationTable } from './journal/operation-table';
import { isLater, type PageHeader, parsePageHeader } from './journal/pages';
import { captureProblems, processProblems, recorderProblems } from './journal/problems';
import { ProcessIndex } from './journal/process-index';
import { decodeEnd, decodeLaunch, type EndBlock, type LaunchBlock } from './metadata';

const ANCHOR_BYTES = 16;
const LOSS_BYTES = 16;
/** Days of nothing but drops: a larger count comes from a counter that was overwritten. */
const MAX_LOSS = 2 ** 44;
const FROM_RINGS = [BlockType.Records, BlockType.Frames, BlockType.Alive];

const hasOwner = ({ process, pid, thread }: Block): boolean =>
  process > 0 && pid <= MAX_PID && thread <= MAX_PID;

/** Reads a capture once, to check and index it. Its writer can give `end`, which may not have fitted, and spare it `launch`. */
export function openCapture(path: string, end?: EndBlock, launch?: LaunchBlock): Trace {
  const file = new CaptureFile(path);
  try {
    return indexCapture(file, end, launch);
  } catch (error) {
    file.close();
    throw error;
  }
}

function indexCapture(file: CaptureFile, knownEnd?: EndBlock, knownLaunch?: LaunchBlock): Trace {
  const blocks = file.blocks();
  const first: Block | undefined = blocks.next().value;
  const launch = first?.type === BlockType.Launch ? (knownLaunch ?? decodeLaunch(first.payload)) : undefined;
  if (!launch) {
    throw new UserError(
      `${file.path} is cut or damaged in its first block, which names all the rest. Copy it again from its source.`,
    );
  }
  const { launcher } = launch;
  let table: OperationTable | undefined;
  const operations = (): OperationTable => {
    table ??= new OperationTable(launch.operations);
    return table;
  };
  const clock = new Clock();
  const nameFile = new BlockFile(tmpdir());
  const indexes = new Map<number, ProcessIndex>();
  let end = knownEnd;
  let lost: PageHeader | undefined;
  let ringless = 0;
  /** Stray writes that cannot be laid to one process. */
  let scribbles = 0;

  function indexOf({ process, pid }: Block): ProcessIndex {
    const index =
      indexes.get(process) ?? new ProcessIndex({ ...launcher, pid }, operations(), clock, nameFile);
    indexes.set(process, index);
    return index;
  }

  function addLoss(block: Block): void {
    const cells = cellsIn(block.payload);
    const [cause, count] = [wideAt(cells, 0), wideAt(cells, 2)];
    if (cause === LossCause.NoRing && count <= MAX_LOSS) ringless += count;
    else if (!hasOwner(block)) scribbles++;
    else if (cause === LossCause.RingFull && count <= MAX_LOSS) indexOf(block).dropped += count;
    else indexOf(block).scribbles++;
  }

  function addFromRing(block: Block): void {
    if (!hasOwner(block)) scribbles++;
    else if (block.type === BlockType.Records) indexOf(block).addRecords(block, lost);
    else if (block.type === BlockType.Frames) indexOf(block).addFrames(block);
    else indexOf(block).alive = true;
  }

  /** Returns whether the block makes sense. One of a later release's types is passed over. */
  function add(block: Block): boolean {
    const { type, payload } = block;
    if (type === BlockType.Anchor) return payload.length >= ANCHOR_BYTES && clock.addAnchor(payload);
    if (type === BlockType.End) {
      const found = decodeEnd(payload);
      end = found ?? end;
      return found !== undefined;
    }
    if (type === BlockType.Page) {
      const page = parsePageHeader(payload);
      if (page && isLater(page, lost)) lost = page;
      return page !== undefined;
    }
    if (type === BlockType.Loss) {
      if (payload.length < LOSS_BYTES) return false;
      addLoss(block);
    } else if (FROM_RINGS.includes(type)) addFromRing(block);
    return true;
  }

  for (const block of blocks) {
    if (!add(block)) file.damagedBytes += BLOCK_HEADER_BYTES + block.payload.length;
  }

  const processes = [...indexes].sort(([a], [b]) => a - b).map(([, index]) => index);
  const machine = AgentFacts.machineOf(processes.map(({ facts }) => facts.agents));
  const lastOfProgram = processes.findLast(({ facts }) => facts.identity.pid === end?.programPid);
  const trace = traceOf(
    launch,
    end,
    processes.map((index) => {
      const damaged = file.damagedBytes + scribbles + (lost?.lostNames ?? 0) > 0;
      const fate = fateOfProcess(index, end, index === lastOfProgram, damaged);
      const process = capturedProcess(file, index, operations(), clock, machine, fate);
      // What is in progress will be in a later snapshot.
      return end?.snapshot ? { ...process, unfinished: [] } : process;
    }),
    [
      ...captureProblems(end, file, ringless, scribbles),
      ...recorderProblems(lost),
      ...processes.flatMap((index) => [...processProblems(index)]),
    ],
    () => file.close(),
  );
  if (!lost?.lostPosition) return trace;
  const untilNs = clock.originNs + BigInt(clock.timeAt(lost.lostStamp, 0));
  return { ...trace, isPartial: true, overwritten: { maxCaptureBytes: lost.maxBytes, untilNs } };
}

/** For a run whose disk had no room even for the first block. */
export function lostCapture(launch: LaunchBlock, end: EndBlock): Trace {
  return traceOf(launch, end, [], [...captureProblems(end)], () => {});
}

function traceOf(
  { launcher, launchedAtMs, unixOffsetNs, settings, system }: LaunchBlock,
  end: EndBlock | undefined,
  processes: readonly Process[],
  problems: readonly Problem[],
  close: () => void,
): Trace {
  const fate: Fate = end?.ending ? fateOf(end.ending) : { how: 'unknown' };
  const trace = {
    launcher,
    launchedAt: new Date(launchedAtMs),
    settings,
    system,
    fate,
    processes,
    problems,
    isPartial: Boolean(end?.partial || end?.snapshot),
    unixOffsetNs: unixOffsetNs ? BigInt(unixOffsetNs) : undefined,
    close,
  };
  return end?.snapshot ? trace : { ...trace, problems: [...problems, ...runProblems(trace)] };
}

/** A process says goodbye unless it is killed. Of the program itself, the launcher knows more. */
function fateOfProcess(
  index: ProcessIndex,
  end: EndBlock | undefined,
  isProgram: boolean,
  damaged: boolean,
): Fate {
  const goodbye = index.facts.exit?.fate;
  if (isProgram && end?.ending && goodbye?.how !== 'exec') return fateOf(end.ending);
  if (goodbye) return goodbye;
  if (index.alive) return { how: 'running' };
  const goodbyeMayBeLost =
    !end || end.snapshot || end.writeFailure || damaged || index.dropped > 0 || index.scribbles > 0;
  return { how: goodbyeMayBeLost ? 'unknown' : 'killed' };
}
