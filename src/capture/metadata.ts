import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Ending } from '../model/endings';
import type { Operation } from '../model/operation';
import type { Identity, RunSettings, System } from '../model/trace';

/** The first block of a capture. */
export interface LaunchBlock {
  /** With the program's command in place of the launcher's own. */
  readonly launcher: Identity;
  readonly launchedAtMs: number;
  readonly settings: RunSettings;
  readonly system: System;
  /** By the ids that the records use. */
  readonly operations: readonly Operation[];
}

/** The last block. A capture without one was cut short. */
export interface EndBlock {
  /** Absent if the launcher was killed while the program ran. */
  readonly ending?: Ending;
  readonly programPid?: number;
  /** Set if the disk refused anything. */
  readonly writeFailure?: { readonly cause: string; readonly records: number };
}

/** Fifty times what the operation tables take. */
const MAX_JSON_BYTES = 16 << 20;

export function encodeMetadata(block: LaunchBlock | EndBlock): Buffer {
  return deflateRawSync(JSON.stringify(block), { level: 1 });
}

/** The block has passed its checksum, and no traced program can reach it, so its shape is trusted. */
export function decodeMetadata<T extends LaunchBlock | EndBlock>(payload: Buffer): T {
  return JSON.parse(inflateRawSync(payload, { maxOutputLength: MAX_JSON_BYTES }).toString());
}
