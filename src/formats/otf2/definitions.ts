import type { ByteWriter } from '../../base/bytes/byte-writer';
import type { AgentIndex } from '../../model/agent';
import { TRACED_DOMAINS } from '../../model/domains';
import { titled } from '../../model/given-names';
import { MPI_VALUES } from '../../model/mpi-values';
import { hasReadOnlyDomains } from '../../model/trace';
import type { Member } from '../output-options';
import { DefinitionFile } from './definition-file';
import { compressed, STRING_TYPE, UINT64_TYPE, UNDEFINED } from './encoding';
import type { Location } from './events';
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

/** A compressed 0: the empty string, the first attribute, the first node. */
const ZERO = 0;

type Written = Member & { readonly locations: readonly Location[] };

/** Returns how many there are. Fields are in the order of the file, which is not that of libotf2's API. */
export function writeDefinitions(
  out: ByteWriter,
  members: readonly Written[],
  regions: Regions,
  agentIndex: AgentIndex,
): number {
  const file = new DefinitionFile(out);
  defineClock(file, members);
  file.string('');
  const hasReadOnly = members.some(({ process }) => hasReadOnlyDomains(process));
  // The last categories are named only where they are needed, so that other archives keep their strings' numbers.
  const hasMpi = members.some(({ process }) => process.counts.has('MPI_API'));
  for (const { name, domain } of CATEGORIES)
    if (hasReadOnly || (domain === 'MPI_API' ? hasMpi : TRACED_DOMAINS.includes(domain))) file.string(name);
  file.add(Definition.Attribute, ZERO, file.string('category'), STRING_TYPE, file.string('tracing category'));
  for (const [index, name] of hasMpi ? MPI_VALUES.entries() : [])
    file.add(Definition.Attribute, compressed(index + 1), file.string(name), UINT64_TYPE, ZERO);

  const nodes = defineNodes(file, members);
  let group = 0;
  for (const member of members) {
    defineGroups(file, member, group, nodes.get(member.process.hostname) ?? 0);
    defineLocations(file, member, group, agentIndex);
    group += 1 + member.process.agents.length;
  }
  defineRegions(file, regions);
  file.finish();
  return file.count;
}

function defineClock(file: DefinitionFile, members: readonly Member[]): void {
  const times = members
    .flatMap(({ process: { originNs, startNs, endNs } }) => [
      originNs + BigInt(startNs),
      originNs + BigInt(endNs),
    ])
    .sort((a, b) => Number(a - b));
  const realTimeNs = BigInt(Math.min(...members.map(({ trace }) => trace.launchedAt.getTime()))) * 1_000_000n;
  file.add(
    Definition.Clock,
    ...[1e9, times[0], times[times.length - 1] - times[0], realTimeNs].map(compressed),
  );
}

/** By host. A lone process has rocprofv3's one node; merged ones have their hosts, below a root. */
function defineNodes(file: DefinitionFile, members: readonly Member[]): Map<string, number> {
  const [{ process, label }] = members;
  const root = label ? ['job', 'machine'] : [process.command[0] ?? '', process.hostname];
  file.add(Definition.SystemTreeNode, ZERO, ...root.map((text) => file.string(text)), UNDEFINED);
  const hosts = label ? [...new Set(members.map(({ process }) => process.hostname))] : [];
  for (const [index, host] of hosts.entries())
    file.add(Definition.SystemTreeNode, compressed(index + 1), file.string(host), file.string('node'), ZERO);
  return new Map(hosts.map((host, index) => [host, index + 1]));
}

/** The process is group `first`, and its agents follow it. */
function defineGroups(file: DefinitionFile, { process, label }: Member, first: number, node: number): void {
  const { command, agents, givenNames } = process;
  const labelled = (name: string): number[] => file.string(label ? `${label}: ${name}` : name);
  file.add(
    Definition.Group,
    compressed(first),
    labelled(command[0] ?? ''),
    GroupType.Process,
    compressed(node),
    UNDEFINED,
  );
  for (const [index, { name }] of agents.entries()) {
    const title = labelled(titled(name, givenNames?.agents.get(index)));
    file.add(
      Definition.Group,
      compressed(first + index + 1),
      title,
      GroupType.Accelerator,
      compressed(node),
      compressed(first),
    );
  }
}

function defineLocations(
  file: DefinitionFile,
  { process, locations }: Written,
  group: number,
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
      compressed(group + track.agent + 1),
    );
  }
}

function defineRegions(file: DefinitionFile, regions: Regions): void {
  // Description, legacy type, file, first and last line, canonical name.
  const blanks = [ZERO, ZERO, ZERO, ZERO, ZERO, ZERO];
  const flags = ZERO;
  for (const { id, name, category } of regions.all()) {
    const { role, paradigm } = category;
    file.add(Definition.Region, compressed(id), file.string(name), blanks, role, paradigm, flags);
  }
}
