// The index of a capture of version 2, and the JSON of its blocks. docs/formats/capture.md specifies both.

import { BATCH_ROWS, TABLES, type Table } from '../../model/batch';
import { DOMAINS, type Domain } from '../../model/operation';
import type { Fate } from '../../model/outcome/endings';
import type { Death, Problem } from '../../model/trace';
import type { Place } from '../../store/blocks';
import type { RowBlock } from '../../store/tables';
import { FILE_HEADER_BYTES } from '../journal/layout';
import { listOf, mapOf, objectOf, oneOf, optional, type Shape, text, whole } from '../shape';

/** After the file's header: the index's bytes, its plain bytes and its checksum, 32 bits each, and then 0. */
export const INDEX_AT = FILE_HEADER_BYTES + 16;
/** The most bytes of an inflated block. The index of a billion records takes a quarter of this. */
export const MAX_BLOCK_BYTES = 256 << 20;
const MAX_COLUMNS = 255;

export interface Contents {
  /** The journal's first block. */
  readonly launch: Place;
  readonly fate: Fate;
  readonly problems: readonly Problem[];
  readonly isPartial?: boolean;
  readonly filters?: readonly string[];
  readonly heldUpNs?: number;
  readonly deaths?: readonly Death[];
  readonly overwritten?: { readonly maxCaptureBytes: number; readonly untilNs: string };
  /** The columns of each table's blocks, in their order. */
  readonly columns: Readonly<Record<Table, readonly string[]>>;
  readonly processes: readonly ProcessContents[];
  /** The frames of all call stacks. */
  readonly frames?: Place;
}

export interface ProcessContents {
  readonly description: Place;
  /** Processes share these blocks where they are equal. */
  readonly agents: Place;
  readonly code: Place;
  readonly tallies: Place;
  readonly nameCount: number;
  readonly names: readonly Place[];
  readonly tables: Readonly<Record<Table, readonly RowBlock[]>>;
  readonly stacks?: StackContents;
}

export interface StackContents {
  readonly count: number;
  readonly pages: readonly Place[];
  readonly notes: readonly string[];
}

/** A name's index, its count, least and greatest duration, and in decimal the sum and the sum of squares. */
export type StoredTally = readonly [number, number, number, number, string, string];
export type StoredTallies = Partial<Record<Domain, readonly StoredTally[]>>;

export const decimal: Shape = (value) => typeof value === 'string' && /^\d{1,60}$/.test(value);
export const isDomain: Shape = oneOf(DOMAINS);

const place = objectOf<Place>({
  offset: whole(),
  bytes: whole(MAX_BLOCK_BYTES),
  plainBytes: whole(MAX_BLOCK_BYTES),
  checksum: whole(),
});

export const isFate = objectOf<{ how: string; status?: number; signal?: string; requested?: true }>({
  how: oneOf(['exited', 'killed', 'exec', 'running', 'unknown']),
  status: optional(whole()),
  signal: optional(text),
  requested: optional(oneOf([true])),
});

const isDeath = objectOf<Death>({
  ...{ id: text, rank: whole(), size: whole(), starter: optional(whole()), run: optional(text) },
  ...{ host: text, pid: whole(), fromMs: Number.isFinite, toMs: Number.isFinite },
  ...{ how: text, cause: text, activity: optional(text) },
});

const byTable = (shape: Shape): Shape =>
  objectOf(Object.fromEntries(Object.keys(TABLES).map((table) => [table, shape])));

const rowBlock = objectOf<RowBlock>({
  rows: whole(BATCH_ROWS),
  counts: mapOf(whole(BATCH_ROWS), isDomain),
  threads: listOf(whole(), 2),
  times: listOf(whole(), 2),
  columns: place,
  arguments: optional(place),
});

export const isContents: Shape = objectOf<Contents>({
  launch: place,
  fate: isFate,
  problems: listOf(objectOf<Problem>({ kind: text, message: text, pid: optional(whole()) })),
  isPartial: optional(oneOf([true, false])),
  filters: optional(listOf(text)),
  heldUpNs: optional(whole()),
  deaths: optional(listOf(isDeath)),
  overwritten: optional(objectOf({ maxCaptureBytes: whole(), untilNs: decimal })),
  columns: byTable(
    (names) =>
      listOf(text, MAX_COLUMNS)(names) && new Set(names as string[]).size === (names as string[]).length,
  ),
  processes: listOf(
    objectOf<ProcessContents>({
      description: place,
      agents: place,
      code: place,
      tallies: place,
      nameCount: whole(),
      names: listOf(place),
      tables: byTable(listOf(rowBlock)),
      stacks: optional(
        objectOf<StackContents>({ count: whole(), pages: listOf(place), notes: listOf(text) }),
      ),
    }),
  ),
  frames: optional(place),
});
