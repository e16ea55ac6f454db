import { UserError } from '../errors';
import { type Fate, fateOf } from '../model/endings';
import type { Problem, Process, Trace } from '../model/trace';
import { runProblems } from '../model/verdict';
import { AgentFacts } from './agent-facts';
import { type Block, CaptureFile } from './capture-file';
import { capturedProcess } from './captured-process';
import { Clock } from './clock';
import { BlockType, cellsIn, LossCause, wideAt } from './layout';
import { decodeMetadata, type EndBlock, type LaunchBlock } from './metadata';
import { OperationTable } from './operation-table';
import { captureProblems, processProblems } from './problems';
import { ProcessIndex } from './process-index';

const ANCHOR_BYTES = 16;
const LOSS_BYTES = 16;

/** Reads a capture once, to check and index it. Give `end` if it may not have fitted in the file. */
export function openCapture(path: string, end?: EndBlock): Trace {
  const file = new CaptureFile(path);
  try {
    return indexCapture(file, end);
  } catch (error) {
    file.close();
    throw error;
  }
}

function indexCapture(file: CaptureFile, knownEnd: EndBlock | undefined): Trace {
  const blocks = file.blocks();
  const first: Block | undefined = blocks.next().value;
  if (first?.type !== BlockType.Launch) {
    throw new UserError(
      `${file.path} is cut or damaged in its first block, which names all the rest. Copy it again from its source.`,
    );
  }
  const launch = decodeMetadata<LaunchBlock>(first.payload);
  const operations = new OperationTable(launch.operations);
  const clock = new Clock();
  const indexes = new Map<number, ProcessIndex>();
  let end = knownEnd;
  let ringless = 0;

  function indexOf({ process, pid }: Block): ProcessIndex {
    const index = indexes.get(process) ?? new ProcessIndex({ ...launch.launcher, pid }, operations);
    indexes.set(process, index);
    return index;
  }

  function addLoss(block: Block): void {
    const cells = cellsIn(block.payload);
    const [cause, count] = [wideAt(cells, 0), wideAt(cells, 2)];
    if (cause === LossCause.NoRing) ringless += count;
    else if (cause === LossCause.RingFull) indexOf(block).dropped += count;
    else indexOf(block).scribbles += count;
  }

  for (const block of blocks) {
    const { type, payload } = block;
    if (type === BlockType.Records) indexOf(block).addRecords(block);
    else if (type === BlockType.Frames) indexOf(block).unfinished.addFrames(payload, block.thread);
    else if (type === BlockType.Anchor && payload.length >= ANCHOR_BYTES) clock.addAnchor(payload);
    else if (type === BlockType.Loss && payload.length >= LOSS_BYTES) addLoss(block);
    else if (type === BlockType.Alive) indexOf(block).alive = true;
    else if (type === BlockType.End) end = decodeMetadata<EndBlock>(payload);
  }

  const processes = [...indexes].sort(([a], [b]) => a - b).map(([, index]) => index);
  const machine = AgentFacts.machineOf(processes.map(({ facts }) => facts.agents));
  const lastOfProgram = processes.findLast(({ facts }) => facts.identity.pid === end?.programPid);
  return traceOf(
    launch,
    end,
    processes.map((index) => {
      const fate = fateOfProcess(index, end, index === lastOfProgram, file.damagedBytes > 0);
      return capturedProcess(file, index, operations, clock, machine, fate);
    }),
    [...captureProblems(end, file, ringless), ...processes.flatMap((index) => [...processProblems(index)])],
    () => file.close(),
  );
}

/** For a run whose disk had no room even for the first block. */
export function lostCapture(launch: LaunchBlock, end: EndBlock): Trace {
  return traceOf(launch, end, [], [...captureProblems(end)], () => {});
}

function traceOf(
  { launcher, launchedAtMs, settings, system }: LaunchBlock,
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
    close,
  };
  return { ...trace, problems: [...problems, ...runProblems(trace)] };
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
  const goodbyeMayBeLost = !end || end.writeFailure || damaged || index.dropped > 0 || index.scribbles > 0;
  return { how: goodbyeMayBeLost ? 'unknown' : 'killed' };
}
