import { readFileSync } from 'node:fs';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { ENCODED_OPERATIONS } from '../base/paths';
import { catalog } from '../model/catalog/catalog';
import { kindRows } from '../model/catalog/kinds';
import {
  DOMAINS,
  type Domain,
  MAX_OPERATIONS,
  type Operation,
  type Parameter,
  type ValueKind,
  type ValueType,
} from '../model/operation';
import type { Ending } from '../model/outcome/endings';
import { OBSTACLES, type Stray } from '../model/outcome/strays';
import type { Identity, RunSettings, System, Trace } from '../model/trace';
import { listOf, mapOf, objectOf, oneOf, optional, type Shape, text, whole } from './shape';

/** The first block of a capture. */
export interface LaunchBlock {
  readonly runId?: string;
  /** With the program's command in place of the launcher's own. */
  readonly launcher: Identity;
  readonly launchedAtMs: number;
  /** `Trace.unixOffsetNs`, in decimal. */
  readonly unixOffsetNs?: string;
  readonly clockId?: string;
  readonly settings: RunSettings;
  readonly system: System;
  /** The filters and switches that the run was started with. */
  readonly filters?: readonly string[];
  /** By the ids that the records use. */
  readonly operations: readonly Operation[];
}

/** What a launch block says of its trace. */
export function runOf({
  runId,
  launcher,
  launchedAtMs,
  unixOffsetNs,
  clockId,
  settings,
  system,
}: LaunchBlock): Pick<
  Trace,
  'runId' | 'launcher' | 'launchedAt' | 'settings' | 'system' | 'unixOffsetNs' | 'clockId'
> {
  const launchedAt = new Date(launchedAtMs);
  return {
    runId,
    launcher,
    launchedAt,
    settings,
    system,
    unixOffsetNs: unixOffsetNs ? BigInt(unixOffsetNs) : undefined,
    clockId,
  };
}

/** The last block. A capture without one was cut short. */
export interface EndBlock {
  /** Absent if the launcher was killed while the program ran. */
  readonly ending?: Ending;
  readonly programPid?: number;
  /** Its number, from 1, if this is a snapshot of a run that went on. */
  readonly snapshot?: number;
  /** Whether a switch or a filter kept anything from being recorded. */
  readonly partial?: boolean;
  /** Who paused the recording, as `Trace.filters` names them. */
  readonly pauses?: readonly string[];
  /** As in `Trace`. */
  readonly heldUpNs?: number;
  /** Whether `--profile-mpi-ranks` kept any process from being traced. */
  readonly leftOutRank?: boolean;
  readonly strays?: readonly Stray[];
  /** Set if the disk refused anything. */
  readonly writeFailure?: { readonly cause: string; readonly records: number };
}

/** Fifty times what the operation tables take. */
const MAX_JSON_BYTES = 16 << 20;

export function encodeEnd(block: EndBlock): Buffer {
  return deflateRawSync(JSON.stringify(block));
}

/** The beginning of every launch block, which the build keeps: a deflate stream that another can continue. */
export function encodeOperations(all: readonly Operation[]): Buffer {
  const operations = all.map(({ name, domain, kind, index, returns, parameters }) => ({
    name,
    domain,
    kind,
    index,
    returns,
    parameters,
  }));
  return deflateRawSync(`{"operations":${JSON.stringify(operations)},`, {
    finishFlush: constants.Z_SYNC_FLUSH,
  });
}

/** Its operations must be those of the catalog. */
export function encodeLaunch({ operations: _, ...rest }: LaunchBlock): Buffer {
  return Buffer.concat([readFileSync(ENCODED_OPERATIONS), deflateRawSync(JSON.stringify(rest).slice(1))]);
}

/** The sizes that the writers can print. */
const SIZES: Readonly<Record<ValueKind, (bytes: number) => boolean>> = {
  void: (bytes) => bytes === 0,
  pointer: (bytes) => bytes === 8,
  text: (bytes) => bytes === 8,
  signed: (bytes) => [1, 2, 4, 8].includes(bytes),
  unsigned: (bytes) => [1, 2, 4, 8].includes(bytes),
  float: (bytes) => bytes === 4 || bytes === 8,
  enum: (bytes) => bytes === 4,
  struct: (bytes) => bytes > 0,
};
const MAX_PARAMETERS = 64;
const MAX_VALUE_BYTES = 1024;
const MAX_NAME_LENGTH = 256;
const LAST_MS_OF_9999 = 253_402_300_799_999;

const id = whole(2 ** 31 - 1);
const name: Shape = (value) => typeof value === 'string' && value.length <= MAX_NAME_LENGTH;
const typeFields = objectOf<ValueType>({ name, kind: text, bytes: whole(MAX_VALUE_BYTES) });
const returned: Shape = (value) => {
  const type = value as ValueType;
  return typeFields(type) && Object.hasOwn(SIZES, type.kind) && SIZES[type.kind](type.bytes);
};
const stored: Shape = (value) => returned(value) && (value as ValueType).bytes > 0;
const word: Shape = (value) => stored(value) && (value as ValueType).bytes <= 8;

/** A kind that the outputs have a number for. */
const isKind: Shape = (value) => kindRows().some(({ kind }) => kind === value);

export const IDENTITY: Readonly<Record<keyof Identity, Shape>> = {
  hostname: text,
  pid: id,
  parentPid: id,
  groupId: id,
  sessionId: id,
  siblings: id,
  command: listOf(text),
  cwd: text,
  environment: mapOf(text),
};

const RUN: Readonly<Record<Exclude<keyof LaunchBlock, 'operations'>, Shape>> = {
  runId: optional(name),
  launcher: objectOf<Identity>(IDENTITY),
  launchedAtMs: whole(LAST_MS_OF_9999),
  unixOffsetNs: optional((value) => typeof value === 'string' && /^-?\d{1,19}$/.test(value)),
  clockId: optional(name),
  filters: optional(listOf(text)),
  settings: objectOf<RunSettings>({
    sources: listOf(text),
    file: text,
    ranks: listOf(listOf(whole(Number.MAX_VALUE), 2)),
    keepsSecrets: optional(oneOf([true, false])),
    starter: optional(id),
  }),
  system: objectOf<System>({
    machineId: text,
    name: text,
    release: text,
    version: text,
    hardware: text,
    domain: text,
  }),
};

const isLaunch = objectOf<LaunchBlock>({
  ...RUN,
  operations: listOf(
    objectOf<Operation>({
      name,
      domain: (value) => DOMAINS.includes(value as Domain),
      kind: isKind,
      index: whole(MAX_OPERATIONS),
      returns: returned,
      parameters: listOf(objectOf<Parameter>({ name, type: stored, output: optional(word) }), MAX_PARAMETERS),
    }),
    MAX_OPERATIONS,
  ),
});

const exited = objectOf({ status: whole(255), signal: (value) => value === undefined });
const killed = objectOf({ signal: whole(255), status: (value) => value === undefined });
const isEnd = objectOf<EndBlock>({
  ending: optional((value) => exited(value) || killed(value)),
  programPid: optional(id),
  snapshot: optional(id),
  partial: optional((value) => typeof value === 'boolean'),
  pauses: optional(listOf(text)),
  heldUpNs: optional(whole()),
  leftOutRank: optional((value) => typeof value === 'boolean'),
  strays: optional(
    listOf(
      objectOf<Stray>({
        obstacle: oneOf(OBSTACLES),
        pid: optional(id),
        name,
      }),
    ),
  ),
  writeFailure: optional(objectOf({ cause: text, records: whole() })),
});

/** Undefined if the block makes no sense: its checksum only rules out accidents. */
function decode<T>(payload: Buffer, shape: Shape, opening = ''): T | undefined {
  try {
    const value = JSON.parse(opening + inflateRawSync(payload, { maxOutputLength: MAX_JSON_BYTES }));
    return shape(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The beginning of a launch block, and the operations that it lists. */
interface KnownOperations {
  readonly encoded: Buffer;
  operations(): readonly Operation[];
}

/** What ends `encodeOperations`. */
const SYNC_FLUSH = Buffer.from([0, 0, 0xff, 0xff]);
/** The operations of the last capture from another release. A job's ranks share them, since they take a megabyte. */
let others: KnownOperations | undefined;

function launchAfter({ encoded, operations }: KnownOperations, payload: Buffer): LaunchBlock | undefined {
  if (!encoded.equals(payload.subarray(0, encoded.length))) return undefined;
  const run = decode<LaunchBlock>(payload.subarray(encoded.length), objectOf(RUN), '{');
  return run && { ...run, operations: operations() };
}

/** Checking the operations takes longer than the rest of a summary, so those of this very release are not checked. */
export function decodeLaunch(payload: Buffer): LaunchBlock | undefined {
  const ours = { encoded: readFileSync(ENCODED_OPERATIONS), operations: catalog };
  const known = launchAfter(ours, payload) ?? (others && launchAfter(others, payload));
  if (known) return known;
  const launch = decode<LaunchBlock>(payload, isLaunch);
  const end = payload.indexOf(SYNC_FLUSH);
  if (launch && end >= 0)
    others = {
      encoded: Buffer.from(payload.subarray(0, end + SYNC_FLUSH.length)),
      operations: () => launch.operations,
    };
  return launch;
}

export const decodeEnd = (payload: Buffer): EndBlock | undefined => decode(payload, isEnd);
