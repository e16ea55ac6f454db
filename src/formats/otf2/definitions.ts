import type { ByteWriter } from '../../io/byte-writer';
import type { AgentIndex } from '../../model/agent';
import { titled } from '../../model/given-names';
import type { Process } from '../../model/trace';
import type { WriteContext } from '../options';
import { DefinitionFile } from './definition-file';
import { compressed, STRING_TYPE, UNDEFINED } from './encoding';
import type { Events, Location } from './events';
import { CATEGORIES, type Regions } from './regions';
import { trackNamer } from './tracks';

const Definition = {
  Clock: 5,
  Attribute: 11,
  SystemTreeNode: 12,
  Group: 13,
  Location: 14,
  Region: 15,
} as const;
const GroupType = { Process: 1, Accelerator: 2 } as const;
const LocationType = { Thread: 1, AcceleratorStream: 2 } as const;

/** A compressed 0: the empty string, the only attribute, the only node, the process's group. */
const ZERO = 0;

/** Returns how many there are. Fields are in the order of the file, which is not that of libotf2's API. */
export function writeDefinitions(
  out: ByteWriter,
  process: Process,
  events: Events,
  { trace, options }: WriteContext,
): number {
  const file = new DefinitionFile(out);
  const { originNs, startNs, endNs } = process;
  const realTimeNs = BigInt(trace.launchedAt.getTime()) * 1_000_000n;
  file.add(
    Definition.Clock,
    ...[1e9, originNs + BigInt(startNs), endNs - startNs, realTimeNs].map(compressed),
  );

  file.string('');
  for (const { name } of CATEGORIES) file.string(name);
  file.add(Definition.Attribute, ZERO, file.string('category'), STRING_TYPE, file.string('tracing category'));

  defineGroups(file, process);
  defineLocations(file, process, events.locations, options.agentIndex);
  defineRegions(file, process, events.regions);
  file.finish();
  return file.count;
}

/** The process is group 0, and the agents follow it. */
function defineGroups(file: DefinitionFile, { command, hostname, agents, givenNames }: Process): void {
  const program = file.string(command[0] ?? '');
  file.add(Definition.SystemTreeNode, ZERO, program, file.string(hostname), UNDEFINED);
  file.add(Definition.Group, ZERO, program, GroupType.Process, ZERO, UNDEFINED);
  for (const [index, { name }] of agents.entries()) {
    const title = file.string(titled(name, givenNames?.agents.get(index)));
    file.add(Definition.Group, compressed(index + 1), title, GroupType.Accelerator, ZERO, ZERO);
  }
}

function defineLocations(
  file: DefinitionFile,
  process: Process,
  locations: readonly Location[],
  agentIndex: AgentIndex,
): void {
  const nameOf = trackNamer(
    process,
    agentIndex,
    locations.map(({ track }) => track),
  );
  for (const { id, track, lane, file: events } of locations) {
    const name = file.string(nameOf(track) + (lane > 0 ? `, Lane ${lane + 1}` : ''));
    const type = track.table === 'calls' ? LocationType.Thread : LocationType.AcceleratorStream;
    file.add(
      Definition.Location,
      compressed(id),
      name,
      type,
      compressed(events.count),
      compressed(track.agent + 1),
    );
  }
}

function defineRegions(file: DefinitionFile, { names }: Process, regions: Regions): void {
  // Description, legacy type, file, first and last line, canonical name.
  const blanks = [ZERO, ZERO, ZERO, ZERO, ZERO, ZERO];
  const flags = ZERO;
  for (const [id, name] of regions.names.entries()) {
    const { role, paradigm } = CATEGORIES[regions.categories[id]];
    file.add(Definition.Region, compressed(id), file.string(names[name]), blanks, role, paradigm, flags);
  }
}
