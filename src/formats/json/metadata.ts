import { verdictOf } from '../../model/outcome/verdict';
import type { Process } from '../../model/trace';
import type { WriteContext } from '../output-options';
import type { JsonObject } from '../rocprofv3/json-text';
import { configObject, nodeFields } from '../rocprofv3/objects';
import { runObject } from '../rocprofv3/run';

/** The one key of both JSON files. It holds a list of processes. */
export const ROOT_KEY = 'rocprofiler-sdk-tool';

export function metadata(process: Process, context: WriteContext): JsonObject {
  const { system } = context.trace;
  const { complete, died, problems, filtered, overwritten } = verdictOf(context.trace);
  return {
    node: { id: 0, hash: 0, ...nodeFields(system, process.hostname) },
    ...lifetime(process),
    command: process.command,
    config: configObject(context),
    verdict: {
      complete,
      ...(died && { died: { ...died } }),
      problems: problems.map((problem) => ({ ...problem })),
      ...(filtered && { filtered }),
      ...(overwritten && { overwritten }),
    },
    run: runObject(context.trace, process),
  };
}

export function lifetime({ pid, originNs, startNs, endNs }: Process): JsonObject {
  return { pid, init_time: originNs + BigInt(startNs), fini_time: originNs + BigInt(endNs) };
}
