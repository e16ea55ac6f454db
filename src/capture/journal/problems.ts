import { counted } from '../../base/text/text';
import { timeText } from '../../base/text/units';
import type { Problem } from '../../model/trace';
import type { EndBlock } from '../metadata';
import type { CaptureFile } from './capture-file';
import type { LoadedLibrary } from './facts/process-facts';
import { Hooking, Shortage, Unseen } from './layout';
import type { PageHeader } from './pages';
import type { ProcessIndex } from './process-index';

const WHY_UNHOOKED: Partial<Record<Hooking, string>> = {
  [Hooking.TooOld]: 'is older than ROCm 5.4, so its calls cannot be traced. Use a newer ROCm.',
  [Hooking.TooNew]:
    'has a table of a version that rocprof-ts does not know, so what goes through it is missing. Use a newer rocprof-ts, or rocprofv3.',
  [Hooking.NoTable]:
    'has no dispatch table that we recognise, so its calls are missing. If another profiler is loaded, run without it.',
  [Hooking.BeforeTables]:
    'has no dispatch table, as in older releases, so its calls are missing, though not its kernels. Use a newer ROCm, or set its --*-trace flag to no.',
  [Hooking.NoOmpt]:
    "is GCC's runtime, which has no OMPT, so its events are missing. Link with LLVM's, or add --preload /path/to/libomp.so.",
  [Hooking.OtherTool]:
    'does not start our tool, so its events are missing. Unset OMP_TOOL; if you have an OMPT tool of your own, load it with OMP_TOOL_LIBRARIES.',
  [Hooking.NoLibomp]:
    'did not find libomp.so, so its target and device events are missing. Add the folder that has it to LD_LIBRARY_PATH.',
  [Hooking.TooManyCopies]:
    'is one copy more than can be traced, so its calls are missing. Load fewer copies.',
  [Hooking.Hidden]:
    'is linked into that file without its symbols, so its calls are missing, though not its kernels. Link it as a shared library, or set --hip-trace to no.',
  [Hooking.CallbackTaken]:
    'has room for one tracer, and another took it, such as roctracer for torch.profiler. Its calls from then on are missing. Run without that tool, or use ROCm 6.1 or later.',
  [Hooking.UnknownAbi]:
    "has neither Open MPI's binary interface nor MPICH's, so it was left alone, and its calls are missing. Use a library of either family.",
  [Hooking.NotInterposed]:
    'is linked statically, or may not be changed in memory, so its calls are missing. Link it as a shared library.',
};

const WHY_NO_RING: Partial<Record<Shortage, string>> = {
  [Shortage.None]: 'The capture does not tell why.',
  [Shortage.Rings]: 'The limit is 8,192 traced threads at once.',
  [Shortage.SystemV]:
    "The system's limits on System V shared memory were reached (see `ipcs -l`). Raise kernel.shmmni or kernel.shmall: 16 threads take a segment of 33 MiB.",
  [Shortage.AddressSpace]: 'There was no address space left for one: raise `ulimit -v`.',
  [Shortage.Permission]:
    'Their process had become another user, as by setuid, who cannot map more than were ready by then. Start rocprof-ts as that user.',
  [Shortage.Namespace]: 'Their process had entered another IPC namespace. Start rocprof-ts inside it.',
  [Shortage.Stall]:
    'The collector was stalled, and made no more. If the disk is slow, give --tmp-dir a local one.',
};

export function libraryProblem({ hooking, late }: LoadedLibrary): string | undefined {
  const tooLate =
    'was found only when HSA started, so the calls until then are missing. Preload it with LD_PRELOAD.';
  return WHY_UNHOOKED[hooking] ?? (late ? tooLate : undefined);
}

function* unseenWork({ facts: { unseen }, dispatchesOutsideHip }: ProcessIndex): Generator<string> {
  // Packets that came from a thread of HIP's own are not lost.
  const launches = unseen[Unseen.Launch] - dispatchesOutsideHip;
  const cure = 'This ROCm submits work in a way that rocprof-ts does not know: use rocprofv3 for it';
  if (launches > 0) {
    yield `made ${counted(launches, 'launch', 'launches')} whose KERNELS ARE MISSING from the trace. ${cure}, or unset any HSA_TOOLS_* variable that turns tools off.`;
  } else if (unseen[Unseen.Queue] > 0) {
    yield `has ${counted(unseen[Unseen.Queue], 'queue')} that could not be intercepted, whose KERNELS ARE MISSING from the trace. ${cure}.`;
  }
  if (unseen[Unseen.Stream] > 0)
    yield 'has GPU work whose STREAMS MAY BE WRONG: one call launched on several devices, or HIP is a 5.x whose file is not named 5.7, and shows no arguments. Times and names are right.';
  if (unseen[Unseen.Cause] > 0)
    yield 'ran with AMD_DIRECT_DISPATCH=0, so its GPU work has NO STREAM, call or range. Times and names are right. Unset that variable.';
  if (unseen[Unseen.Copy] > 0)
    yield `made ${counted(unseen[Unseen.Copy], 'copy', 'copies')} that are missing from the trace. ${cure}.`;
  if (unseen[Unseen.CopyQueue] > 0)
    yield `feeds the copy engines through ${counted(unseen[Unseen.CopyQueue], 'queue')} of its own, whose COPIES ARE MISSING from the trace. ${cure}.`;
}

function* doubtfulTimes({ facts: { unseen }, untimed, misplaced }: ProcessIndex): Generator<string> {
  const work = (count: number): string => counted(count, 'kernel or copy', 'kernels or copies');
  if (untimed > 0)
    yield `has ${work(untimed)} whose TIMES ARE MISSING, shown with no length and left out of statistics. The GPU gave no possible times, or another HSA tool took them: run without any (see HSA_TOOLS_LIB).`;
  if (unseen[Unseen.ForeignHandler] > 0)
    yield `has ${counted(unseen[Unseen.ForeignHandler], 'queue')} on which another HSA tool rewrites kernels after us, so their TIMES MAY BE WRONG. Run without that tool (see HSA_TOOLS_LIB).`;
  if (misplaced.count > 0)
    yield `has ${work(misplaced.count)} that the GPU's clock put up to ${timeText(misplaced.furthestNs)} from when they can have run. They were moved to fit, so their TIMES MAY BE WRONG. Check that the machine was not suspended, and run again.`;
}

export function* processProblems(index: ProcessIndex): Generator<Problem> {
  const { facts, dropped, scribbles } = index;
  const { identity, libraries } = facts;
  const { pid } = identity;
  for (const unseen of [...unseenWork(index), ...doubtfulTimes(index)])
    yield { kind: 'unseen', pid, message: `process ${pid} ${unseen}` };
  for (const library of libraries) {
    const problem = libraryProblem(library);
    if (problem) yield { kind: 'unhooked', pid, message: `${library.name} (${library.path}) ${problem}` };
  }
  if (dropped > 0) {
    const message = `process ${pid} dropped ${counted(dropped, 'record')} while the collector was stalled, or in a signal handler. If the disk is slow, give --tmp-dir a local one.`;
    yield { kind: 'dropped', pid, message };
  }
  if (scribbles > 0) {
    const message = `process ${pid} overwrote its trace buffer in ${counted(scribbles, 'place')}, and the records there are lost. Look for a stray write, as with AddressSanitizer.`;
    yield { kind: 'damaged', pid, message };
  }
}

export function* captureProblems(
  end: EndBlock | undefined,
  file?: CaptureFile,
  ringless: ReadonlyMap<Shortage, number> = new Map(),
  scribbles = 0,
): Generator<Problem> {
  const damaged = file ? file.damagedBytes + (end && !end.writeFailure ? file.trailingBytes : 0) : 0;
  if (damaged > 0) {
    const message = `${counted(damaged, 'byte')} of the capture are damaged and were skipped. Copy it again from its source.`;
    yield { kind: 'damaged', message };
  }
  if (!end?.ending && !end?.snapshot) {
    const message =
      'the capture ends before the program did: rocprof-ts was killed, the disk was full, or the file was cut short.';
    yield { kind: 'cut', message };
  }
  if (end?.writeFailure) {
    const { cause, records } = end.writeFailure;
    const lost = records > 0 ? counted(records, 'record') : 'some of the trace';
    const message = `${lost} did not fit in the capture (${cause}). Give --tmp-dir a place with more room.`;
    yield { kind: 'dropped', message };
  }
  if (scribbles > 0) {
    const message = `the program overwrote the tracer's shared memory in ${counted(scribbles, 'place')}, so records may be missing. Look for a stray write, as with AddressSanitizer.`;
    yield { kind: 'damaged', message };
  }
  for (const [shortage, count] of ringless) {
    const message = `${counted(count, 'record')} came from threads that got no buffer. ${WHY_NO_RING[shortage] ?? WHY_NO_RING[Shortage.None]}`;
    yield { kind: 'dropped', message };
  }
}

export function* recorderProblems(lost: PageHeader | undefined): Generator<Problem> {
  if (!lost?.lostNames) return;
  const message = `the capture had no room for ${counted(lost.lostNames, 'name')}, so records may be unnamed. Raise --max-capture-size.`;
  yield { kind: 'unnamed', message };
}
