import { writeFileSync } from 'node:fs';
import { type Ends, NO_TRACK } from '../../analysis/timeline/lanes';
import { Timeline } from '../../analysis/timeline/timeline';
import { Memo } from '../../base/memo';
import { type AnyBatch, BATCH_ROWS, type Batch, type Table } from '../../model/batch';
import { PYTHON_FRAME } from '../../model/catalog/read-only';
import { MpiValues } from '../../model/mpi-values';
import { isFree, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import { chunkHeader, END_OF_FILE } from './encoding';
import { arena, EventFile } from './event-file';
import { CATEGORIES, Regions } from './regions';
import { FRAMES, NONE, type Track } from './tracks';

/** Locations are numbered table by table, in this order. */
const TABLE_ORDER: readonly Table[] = ['calls', 'copies', 'memory', 'dispatches'];
/** A record's `subject` is its region, with its category in these low bits: fewer columns sort faster. */
const CATEGORY_BITS = Math.ceil(Math.log2(CATEGORIES.length));
const CATEGORY_MASK = (1 << CATEGORY_BITS) - 1;
const CATEGORY_OF = new Map(CATEGORIES.map(({ domain }, index) => [domain, index]));
const NO_DEFINITIONS = Uint8Array.from([...chunkHeader(), ...END_OF_FILE]);

type Records = AnyBatch & { readonly agent?: Float64Array; readonly queue?: Float64Array };

export interface Location {
  /** From 1. */
  readonly id: number;
  readonly track: Track;
  readonly lane: number;
  readonly file: EventFile;
}

/** Fills the archive's folder: two files for each location. */
export class EventArchive {
  readonly regions: Regions;
  locationCount = 0;
  // The columns that are worked out for a batch.
  private readonly track = new Float64Array(BATCH_ROWS);
  private readonly subject = new Float64Array(BATCH_ROWS);

  constructor(
    private readonly folder: string,
    private readonly tmpFolder: string,
  ) {
    this.regions = new Regions(tmpFolder);
  }

  /** Writes a process's events, and returns its locations. */
  add(process: Process): Location[] {
    const locations: Location[] = [];
    const mpi = new MpiValues(process);
    const addLocation = (track: Track, lane: number): EventFile => {
      const id = ++this.locationCount;
      const file = new EventFile(`${this.folder}/${id}.evt`, process.originNs, mpi.columns.length);
      locations.push({ id, track, lane, file });
      return file;
    };

    arena.clear();
    this.regions.beginProcess(process.names);
    const recorded = Array.from(process.counts.keys(), (domain) => TABLE_OF_DOMAIN[domain]);
    for (const table of TABLE_ORDER.filter((it) => recorded.includes(it)))
      this.writeTable(
        process,
        table,
        addLocation,
        table === 'calls' && mpi.columns.length > 0 ? mpi : undefined,
      );
    // Readers refuse an archive without locations, as that of a process with only marks would be.
    if (locations.length === 0)
      addLocation({ table: 'calls', thread: process.pid, agent: NONE, queue: NONE }, 0);

    for (const { id, file } of locations) {
      file.finish();
      writeFileSync(`${this.folder}/${id}.def`, NO_DEFINITIONS);
    }
    return locations;
  }

  /** Each lane is a location. */
  private writeTable(
    process: Process,
    table: Table,
    addLocation: (track: Track, lane: number) => EventFile,
    mpi?: MpiValues,
  ): void {
    const overlap = table === 'calls' ? 'nested' : 'none';
    const keep = mpi ? (['subject', 'operation', ...mpi.columns] as const) : (['subject'] as const);
    const timeline = new Timeline({ trackBy: 'track', overlap, keep }, this.tmpFolder);
    const tracks = new Memo<Track>((thread, agent, queue) => ({ table, thread, agent, queue }));
    const files: EventFile[] = [];
    try {
      for (const slices of timeline.slices(this.read(process, table, tracks, mpi))) {
        for (const { track, index } of timeline.lanes.slice(files.length))
          files.push(addLocation(tracks.values[track], index));
        const { rows, lane, ends, endsBefore } = slices;
        const extra = mpi && { mpi, operation: rows.operation, values: mpi.columns.map((it) => rows[it]) };
        writeSlices(rows.length, rows.start, rows.subject, lane, ends, endsBefore, files, extra);
      }
      const { length, lane, time } = timeline.lastEnds();
      for (let end = 0; end < length; end++) files[lane[end]].leave(time[end]);
    } finally {
      timeline.close();
    }
  }

  /** A table's records, with only what their events need. Marks and scratch have none. */
  private *read(process: Process, table: Table, tracks: Memo<Track>, mpi?: MpiValues) {
    const { track, subject, regions } = this;
    const categories = Int8Array.from(process.operations, ({ domain, name }) =>
      name === 'roctxMarkA' ? NONE : (CATEGORY_OF.get(domain) ?? NONE),
    );
    const frees = process.operations.map(isFree);
    const frame = process.operations.indexOf(PYTHON_FRAME);
    for (const batch of process.read(table) as Iterable<Records>) {
      const { length, start, end, correlation, operation, name, thread, agent } = batch;
      if (agent)
        findTracks(batch, agent, table === 'dispatches' ? batch.queue : undefined, frees, tracks, track);
      else findThreads(length, thread, tracks, track);
      for (let row = 0; frame >= 0 && row < length; row++)
        if (operation[row] === frame) track[row] = tracks.indexOf(thread[row] | 0, NONE, FRAMES);
      const findFrom = (row: number): number =>
        findSubjects(row, length, operation, name, categories, regions.byName, subject, track);
      for (let row = findFrom(0); row < length; row = findFrom(row))
        regions.define(name[row], categories[operation[row]]);
      const values = mpi?.read(batch as Batch<'calls'>);
      yield {
        length,
        start,
        end,
        correlation,
        operation,
        track,
        subject,
        laterStart: batch.laterStart,
        ...values,
      };
    }
  }
}

function findThreads(length: number, thread: Float64Array, tracks: Memo<Track>, track: Float64Array): void {
  for (let row = 0; row < length; row++)
    track[row] =
      row > 0 && thread[row] === thread[row - 1]
        ? track[row - 1]
        : tracks.indexOf(thread[row] | 0, NONE, NONE);
}

function findTracks(
  { length, thread, operation }: AnyBatch,
  agent: Float64Array,
  queue: Float64Array | undefined,
  frees: readonly boolean[],
  tracks: Memo<Track>,
  track: Float64Array,
): void {
  for (let row = 0; row < length; row++) {
    const owner = agent[row] >= 0 && !frees[operation[row] | 0] ? agent[row] | 0 : NONE;
    track[row] = tracks.indexOf(thread[row] | 0, owner, queue ? queue[row] | 0 : NONE);
  }
}

/** Stops at a row whose region is not defined, and returns it. With that work left out, V8 compiles this quickly. */
function findSubjects(
  from: number,
  length: number,
  operation: Float64Array,
  name: Float64Array,
  categories: Int8Array,
  regionOf: Int32Array,
  subject: Float64Array,
  track: Float64Array,
): number {
  let row = from;
  for (; row < length; row++) {
    const category = categories[operation[row] | 0];
    const region = regionOf[name[row] | 0];
    if (category === NONE) track[row] = NO_TRACK;
    else if (region < 0) break;
    subject[row] = (region << CATEGORY_BITS) | category;
  }
  return row;
}

/** One loop, since V8 would compile each of two nested ones. */
function writeSlices(
  length: number,
  start: Float64Array,
  subject: Float64Array,
  lane: Int32Array,
  ends: Ends,
  endsBefore: Int32Array,
  files: readonly EventFile[],
  extra?: { readonly mpi: MpiValues; readonly operation: Float64Array; readonly values: Float64Array[] },
): void {
  const { lane: endLane, time: endTime } = ends;
  for (let row = 0, end = 0; row < length; ) {
    if (end < endsBefore[row]) files[endLane[end]].leave(endTime[end++]);
    else if (lane[row] === NO_TRACK) row++;
    else {
      const both = subject[row] | 0;
      const region = both >> CATEGORY_BITS;
      const category = (both & CATEGORY_MASK) + 1;
      if (extra) {
        const places = extra.mpi.placesOf(extra.operation[row] | 0);
        files[lane[row]].enterWith(start[row], region, category, places, extra.values, row);
      } else files[lane[row]].enter(start[row], region, category);
      row++;
    }
  }
}
