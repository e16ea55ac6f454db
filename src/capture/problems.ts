import { counted } from '../model/text';
import type { Problem } from '../model/trace';
import type { CaptureFile } from './capture-file';
import { Hooking } from './layout';
import type { EndBlock } from './metadata';
import type { LoadedLibrary, ProcessIndex } from './process-index';

const WHY_UNHOOKED: Partial<Record<Hooking, string>> = {
  [Hooking.TooOld]: 'is older than ROCm 5.4, so its calls cannot be traced. Use a newer ROCm.',
  [Hooking.NoTable]:
    'has no dispatch table that we recognise, so its calls are missing. If another profiler is loaded, run without it.',
  [Hooking.TooManyCopies]:
    'is one copy more than can be traced, so its calls are missing. Load fewer copies.',
};

function libraryProblem({ hooking, late }: LoadedLibrary): string | undefined {
  const tooLate =
    'was found only when HSA started, so the calls until then are missing. Preload it with LD_PRELOAD.';
  return WHY_UNHOOKED[hooking] ?? (late ? tooLate : undefined);
}

export function* processProblems({
  identity,
  libraries,
  dropped,
  scribbles,
}: ProcessIndex): Generator<Problem> {
  const { pid } = identity;
  for (const library of libraries) {
    const problem = libraryProblem(library);
    if (problem) yield { kind: 'unhooked', pid, message: `${library.name} (${library.path}) ${problem}` };
  }
  if (dropped > 0) {
    const message = `process ${pid} dropped ${counted(dropped, 'record')} while the collector was stalled. If the disk is slow, give --tmp-dir a local one.`;
    yield { kind: 'dropped', pid, message };
  }
  if (scribbles > 0) {
    const message = `process ${pid} overwrote its trace buffer in ${counted(scribbles, 'place')}, and the records there are lost. Look for a stray write, as with AddressSanitizer.`;
    yield { kind: 'damaged', pid, message };
  }
}

export function* captureProblems(
  file: CaptureFile,
  end: EndBlock | undefined,
  ringless: number,
): Generator<Problem> {
  const damaged = file.damagedBytes + (end && !end.writeFailure ? file.trailingBytes : 0);
  if (damaged > 0) {
    const message = `${counted(damaged, 'byte')} of the capture are damaged and were skipped. Copy it again from its source.`;
    yield { kind: 'damaged', message };
  }
  if (!end?.ending) {
    const message =
      'the capture ends before the program did: rocprof-ts was killed, or the file was cut short.';
    yield { kind: 'cut', message };
  }
  if (end?.writeFailure) {
    const { cause, records } = end.writeFailure;
    const message = `${counted(records, 'record')} did not fit in the capture (${cause}). Give --tmp-dir a place with more room.`;
    yield { kind: 'dropped', message };
  }
  if (ringless > 0) {
    const message = `${counted(ringless, 'record')} came from threads that got no buffer. The limit is 8,192 traced threads at once; \`ulimit -v\` can lower it.`;
    yield { kind: 'dropped', message };
  }
}
