import type { Code } from '../../model/code';
import { type Writer, wantsSummary } from '../output-options';
import { ExternalIds } from '../rocprofv3/external-ids';
import type { JsonObject } from '../rocprofv3/json-text';
import { agentObject, codeObjectObject, hostFunctionObject, kernelSymbolObject } from '../rocprofv3/objects';
import { metadata, ROOT_KEY } from './metadata';
import { BufferRecords } from './records';
import { CallStacks } from './stacks';
import { array, type Lazy, object, writeValue } from './stream';
import { stringTables } from './strings';
import { summary } from './summary';

/** Writes rocprofv3's `results.json`, if the process has records. */
export const writeJson: Writer = (process, files, context) => {
  if (process.counts.size === 0) return;
  const { options } = context;
  const renames = options.kernelNames.rename ? new ExternalIds(process) : undefined;
  const stacks = process.stacks && new CallStacks(process.stacks);
  const records = new BufferRecords(process, renames, stacks);
  const byId = (entries: ReadonlyMap<number, unknown>, entry: (code: Code, id: number) => JsonObject): Lazy =>
    array(idsUpToLast(entries), (id) => entry(process, id));
  const members = {
    metadata: metadata(process, context),
    agents: process.agents.map(agentObject),
    counters: [],
    strings: object(stringTables(process, context.trace.settings, records.markers(), renames)),
    code_objects: byId(process.codeObjects, codeObjectObject),
    kernel_symbols: byId(process.kernels, kernelSymbolObject),
    host_functions: byId(process.hostFunctions, hostFunctionObject),
    summary: options.stats || wantsSummary(options.summary) ? summary(process) : [],
    callback_records: { counter_collection: [] },
    buffer_records: object(records.arrays()),
    ...(stacks && { call_stacks: stacks.member() }),
  };
  files.write('results.json', (out) => {
    writeValue(out, object({ [ROOT_KEY]: array([members], object) }));
    out.text('\n');
  });
};

/** From 0 and without gaps, since readers index these arrays by id. */
function* idsUpToLast(entries: ReadonlyMap<number, unknown>): Generator<number> {
  const last = [...entries.keys()].at(-1) ?? 0;
  for (let id = 0; id <= last; id++) yield id;
}
