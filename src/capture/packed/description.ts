// All that a capture keeps of a process apart from its rows and names, as JSON. A BigInt is in decimal, an
// unknown number is null, and a map is a list of pairs.
import { inflateRawSync } from 'node:zlib';
import {
  AGENT_PROPERTIES,
  type Agent,
  CACHE_PROPERTIES,
  LINK_PROPERTIES,
  MEMORY_BANK_PROPERTIES,
} from '../../model/agent';
import { type Code, type CodeObject, type HostFunction, type Kernel, NO_CODE } from '../../model/code';
import type { GivenNames } from '../../model/given-names';
import type { Domain, Operation } from '../../model/operation';
import type { Identity, Process, UnfinishedCall } from '../../model/trace';
import { compress } from '../../store/blocks';
import { maxLostIds } from '../journal/facts/code-facts';
import { MAX_PID } from '../journal/layout';
import { IDENTITY } from '../metadata';
import { listOf, objectOf, oneOf, optional, type Shape, text, tupleOf, whole } from '../shape';
import { decimal, isDomain, isFate } from './contents';

type Kept = keyof Identity | 'originNs' | 'startNs' | 'endNs' | 'fate' | 'threads' | 'newerFunctions';
/** `domains` are those that have records, in the order of `Process.counts`. */
export type Description = Pick<Process, Kept | 'givenNames' | 'unfinished'> & {
  readonly domains: readonly Domain[];
};

type Pairs<T> = [number, T][];
type Stored<T, Replaced> = Omit<T, keyof Replaced> & Replaced;

type StoredDescription = Stored<
  Description,
  {
    originNs: string;
    givenNames?: Record<keyof GivenNames, Pairs<string>>;
    unfinished: Stored<UnfinishedCall, { operation: number }>[];
  }
>;
/** Properties are lists of values, in the order of their names in the model. */
type StoredAgent = Stored<
  Agent,
  { uniqueId: string; properties: string[] } & Record<'memoryBanks' | 'caches' | 'links', string[][]>
>;
type StoredCode = {
  codeObjects: Pairs<CodeObject>;
  kernels: Pairs<Kernel>;
  hostFunctions: Pairs<HostFunction>;
};

const LATEST_ORIGIN_NS = 1n << 62n;

const pairsOf = (value: Shape, mostKey?: number): Shape => listOf(tupleOf(whole(mostKey), value));
const time = whole();
const signed: Shape = Number.isSafeInteger;

export function storedDescription(process: Process): StoredDescription {
  const { hostname, pid, parentPid, groupId, sessionId, siblings, command, cwd, environment } = process;
  const { startNs, endNs, fate, threads, newerFunctions, givenNames: given, operations } = process;
  return {
    ...{ hostname, pid, parentPid, groupId, sessionId, siblings, command, cwd, environment },
    ...{ originNs: `${process.originNs}`, startNs, endNs, fate, threads, newerFunctions },
    domains: [...process.counts.keys()],
    givenNames: given && {
      threads: [...given.threads],
      agents: [...given.agents],
      streams: [...given.streams],
    },
    unfinished: process.unfinished.map((call) => ({
      ...call,
      operation: operations.indexOf(call.operation),
    })),
  };
}

/** Like the two below, undefined if the JSON makes no sense. */
export function descriptionIn(json: unknown, operations: readonly Operation[]): Description | undefined {
  const makesSense = objectOf<StoredDescription>({
    ...IDENTITY,
    ...{ parentPid: whole(), groupId: whole(), sessionId: whole(), siblings: whole() },
    originNs: (value) => decimal(value) && BigInt(value as string) < LATEST_ORIGIN_NS,
    ...{
      startNs: time,
      endNs: time,
      fate: isFate,
      threads: listOf(whole(MAX_PID)),
      domains: listOf(isDomain),
    },
    newerFunctions: optional(listOf(objectOf({ domain: isDomain, count: whole() }))),
    givenNames: optional(objectOf({ threads: pairsOf(text), agents: pairsOf(text), streams: pairsOf(text) })),
    unfinished: listOf(
      objectOf<UnfinishedCall>({
        ...{ operation: whole(operations.length - 1), name: text, rangeName: optional(text) },
        ...{ thread: whole(MAX_PID), correlation: whole(), startNs: time, stack: optional(whole()) },
      }),
    ),
  });
  if (!makesSense(json)) return undefined;
  const { originNs, givenNames: given, unfinished, ...rest } = json as StoredDescription;
  return {
    ...rest,
    originNs: BigInt(originNs),
    givenNames: given && {
      threads: new Map(given.threads),
      agents: new Map(given.agents),
      streams: new Map(given.streams),
    },
    unfinished: unfinished.map((call) => ({ ...call, operation: operations[call.operation] })),
  };
}

const listed = <Name extends string>(
  names: readonly Name[],
  values: Readonly<Record<Name, bigint>>,
): string[] => names.map((name) => `${values[name]}`);

function named<Name extends string>(names: readonly Name[], values: readonly string[]): Record<Name, bigint> {
  const result = {} as Record<Name, bigint>;
  for (const [index, name] of names.entries()) result[name] = BigInt(values[index] ?? 0);
  return result;
}

export function storedAgents(agents: readonly Agent[]): StoredAgent[] {
  return agents.map((agent) => ({
    ...agent,
    uniqueId: `${agent.uniqueId}`,
    properties: listed(AGENT_PROPERTIES, agent.properties),
    memoryBanks: agent.memoryBanks.map((bank) => listed(MEMORY_BANK_PROPERTIES, bank)),
    caches: agent.caches.map((cache) => listed(CACHE_PROPERTIES, cache)),
    links: agent.links.map((link) => listed(LINK_PROPERTIES, link)),
  }));
}

export function agentsIn(json: unknown): Agent[] | undefined {
  const word: Shape = (value) =>
    decimal(value) && ((value as string).length < 20 || BigInt(value as string) < 1n << 64n);
  const [values, dimensions] = [listOf(word), tupleOf(whole(), whole(), whole())];
  const isAgent = objectOf<Omit<StoredAgent, 'mentionedAs'>>({
    ...{ type: oneOf(['CPU', 'GPU']), nodeId: whole(), logicalId: whole(), typeIndex: whole() },
    ...{ name: text, vendorName: text, productName: text, modelName: text, uniqueId: word },
    ...{ properties: values, memoryBanks: listOf(values), caches: listOf(values), links: listOf(values) },
    ...{ workgroupMaxDim: dimensions, gridMaxDim: dimensions },
    ...{ visibleToHsa: oneOf([true, false]), hipDevice: optional(whole()) },
  });
  if (!listOf(isAgent)(json)) return undefined;
  const stored = json as StoredAgent[];
  if (stored.some(({ logicalId }, index) => logicalId !== index)) return undefined;
  const topologyOf = topologiesIn(
    compress(Buffer.from(JSON.stringify(stored.map((it) => TOPOLOGY.map((key) => it[key]))))),
  );
  return stored.map((agent) => agentOf(agent, topologyOf));
}

const TOPOLOGY = ['properties', 'memoryBanks', 'caches', 'links'] as const;
type Topology = Pick<Agent, (typeof TOPOLOGY)[number]>;

/** A GPU has hundreds of caches, each rank of a job tells of every GPU, and only exports look at them. */
function topologiesIn(compressed: Buffer): (agent: number) => Topology {
  // A copy, so that this small part does not keep its large buffer alive.
  const kept = compressed.toString('latin1');
  let all: Topology[] | undefined;
  return (agent) => {
    all ??= JSON.parse(inflateRawSync(Buffer.from(kept, 'latin1')).toString()).map(
      ([properties, memoryBanks, caches, links]: [string[], ...string[][][]]): Topology => ({
        properties: named(AGENT_PROPERTIES, properties),
        memoryBanks: memoryBanks.map((bank) => named(MEMORY_BANK_PROPERTIES, bank)),
        caches: caches.map((cache) => named(CACHE_PROPERTIES, cache)),
        links: links.map((link) => named(LINK_PROPERTIES, link)),
      }),
    );
    return (all as Topology[])[agent];
  };
}

function agentOf(stored: StoredAgent, topologyOf: (agent: number) => Topology): Agent {
  const { mentionedAs, properties, memoryBanks, caches, links, ...rest } = stored;
  const agent = { ...rest, uniqueId: BigInt(rest.uniqueId) };
  for (const key of TOPOLOGY)
    Object.defineProperty(agent, key, { enumerable: true, get: () => topologyOf(agent.logicalId)[key] });
  return agent as Agent;
}

export function storedCode({ codeObjects, kernels, hostFunctions }: Code): StoredCode {
  return { codeObjects: [...codeObjects], kernels: [...kernels], hostFunctions: [...hostFunctions] };
}

export function codeIn(json: unknown, agentCount: number, isPartial: boolean): Code | undefined {
  const isCodeObject = objectOf<CodeObject>({
    agent: (value) => value === null || whole(agentCount - 1)(value),
    ...{ uri: text, loadBase: whole(), loadBytes: whole(), loadDelta: signed },
    storage: (value) =>
      objectOf({ type: oneOf(['none']) })(value) ||
      objectOf({ type: oneOf(['file']), descriptor: whole() })(value) ||
      objectOf({ type: oneOf(['memory']), base: whole(), bytes: whole() })(value),
    ...{ loadedNs: time, unloadedNs: optional(time) },
  });
  const isKernel = objectOf<Kernel>({
    ...{ symbol: text, codeObject: whole(), kernelObject: whole(), entryOffset: signed },
    ...{ kernargBytes: whole(), kernargAlignment: whole(), groupBytes: whole(), privateBytes: whole() },
    ...{ sgprs: signed, vgprs: signed, accumVgprs: signed },
  });
  const isHostFunction = objectOf<HostFunction>({
    ...{ symbol: text, kernel: whole(), address: whole(), module: whole(), threadLimit: whole() },
  });
  // Ids count up from 1, and some formats write a place for each.
  const numbered =
    (shape: Shape): Shape =>
    (value) =>
      Array.isArray(value) && pairsOf(shape, value.length + maxLostIds(isPartial))(value);
  const makesSense = objectOf<StoredCode>({
    codeObjects: numbered(isCodeObject),
    kernels: numbered(isKernel),
    hostFunctions: numbered(isHostFunction),
  });
  if (!makesSense(json)) return undefined;
  const { codeObjects, kernels, hostFunctions } = json as StoredCode;
  return {
    ...NO_CODE,
    codeObjects: new Map(codeObjects.map(([id, it]) => [id, { ...it, agent: it.agent ?? Number.NaN }])),
    kernels: new Map(kernels),
    hostFunctions: new Map(hostFunctions),
  };
}
