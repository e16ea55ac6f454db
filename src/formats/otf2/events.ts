import { writeFileSync } from 'node:fs';
import { Lanes } from '../../analysis/lanes';
import { type AnyBatch, BATCH_ROWS, type Table } from '../../model/batch';
import { isFree } from '../../model/operation';
import type { Process } from '../../model/trace';
import { BY_START, type Columns, sortBatches } from '../../store/sorter';
import { chunkHeader, END_OF_FILE } from './encoding';
import { Arena, EventFile } from './event-file';
import { CATEGORIES, Regions } from './regions';
import { NONE, type Track, Tracks } from './tracks';

/** Locations are numbered table by table, in this order. */
const TABLE_ORDER: readonly Table[] = ['calls', 'copies', 'memory', 'dispatches'];
/** A record's `subject` is its region, with its category in these low bits: fewer columns sort faster. */
const CATEGORY_BITS = Math.ceil(Math.log2(CATEGORIES.length));

type Spans = Columns<'start' | 'end' | 'correlation' | 'track' | 'subject'>;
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
  readonly regions = new Regions();
  locationCount = 0;
  private readonly arena = new Arena();

  constructor(
    private readonly folder: string,
    private readonly tmpFolder: string,
  ) {}

  /** Writes a process's events, and returns its locations. */
  add(process: Process): Location[] {
    const { folder, tmpFolder, regions } = this;
    const locations: Location[] = [];
    const addLocation = (track: Track, lane: number): EventFile => {
      const id = ++this.locationCount;
      const file = new EventFile(`${folder}/${id}.evt`, this.arena, process.originNs);
      locations.push({ id, track, lane, file });
      return file;
    };

    regions.beginProcess(process.names);
    for (const table of TABLE_ORDER) {
      const tracks = new Tracks(table);
      const writers: TrackWriter[] = [];
      const spans = spansOf(process, table, tracks, regions);
      for (const batch of sortBatches(spans, { by: BY_START, keep: ['track', 'subject'] }, tmpFolder)) {
        for (const track of tracks.all.slice(writers.length))
          writers.push(new TrackWriter(track, addLocation));
        writeSpans(batch, writers);
      }
      for (const writer of writers) writer.finish();
    }
    // Readers refuse an archive without locations, as that of a process with only marks would be.
    if (locations.length === 0)
      addLocation({ id: 0, table: 'calls', thread: process.pid, agent: NONE, queue: NONE }, 0);

    const noDefinitions = Uint8Array.from([...chunkHeader(), ...END_OF_FILE]);
    for (const { id, file } of locations) {
      file.finish();
      writeFileSync(`${folder}/${id}.def`, noDefinitions);
    }
    return locations;
  }
}

function writeSpans({ length, start, end, track, subject }: Spans, writers: readonly TrackWriter[]): void {
  for (let row = 0; row < length; row++) writers[track[row] | 0].add(start[row], end[row], subject[row] | 0);
}

/** Turns a track's spans, in start order, into the events of one location for each lane. */
class TrackWriter {
  private readonly files: EventFile[] = [];
  private readonly lanes: Lanes;

  constructor(
    private readonly track: Track,
    private readonly addLocation: (track: Track, lane: number) => EventFile,
  ) {
    const { files } = this;
    const overlap = track.table === 'calls' ? 'nested' : 'none';
    this.lanes = new Lanes(overlap, (lane, end, region) => files[lane].leave(end, region | 0));
  }

  add(start: number, end: number, subject: number): void {
    const { files } = this;
    const region = subject >> CATEGORY_BITS;
    const lane = this.lanes.place(start, end, region);
    if (lane === files.length) files.push(this.addLocation(this.track, lane));
    files[lane].enter(start, region, subject - (region << CATEGORY_BITS) + 1);
  }

  finish(): void {
    this.lanes.finish();
  }
}

/** A table's records, less marks and scratch, with only what their events need. */
function* spansOf(process: Process, table: Table, tracks: Tracks, regions: Regions): Generator<Spans> {
  const categories = Int8Array.from(process.operations, ({ domain, name }) =>
    name === 'roctxMarkA' ? NONE : CATEGORIES.findIndex((category) => category.domain === domain),
  );
  const frees = process.operations.map(isFree);

  function convert(batch: Records, columns: Float64Array[]): Spans {
    const [start, end, correlation, track, subject] = columns;
    const { operation, name, thread, agent } = batch;
    const queue = table === 'dispatches' ? batch.queue : undefined;
    let length = 0;
    for (let row = 0; row < batch.length; row++) {
      const category = categories[operation[row] | 0];
      if (category === NONE) continue;
      start[length] = batch.start[row];
      end[length] = batch.end[row];
      correlation[length] = batch.correlation[row];
      track[length] = tracks.idOf(
        thread[row] | 0,
        agent !== undefined && agent[row] >= 0 && !frees[operation[row] | 0] ? agent[row] | 0 : NONE,
        queue === undefined ? NONE : queue[row] | 0,
      );
      subject[length++] = (regions.idOf(name[row] | 0, category) << CATEGORY_BITS) | category;
    }
    return { length, start, end, correlation, track, subject };
  }

  const columns = Array.from({ length: 5 }, () => new Float64Array(BATCH_ROWS));
  for (const batch of process.read(table)) yield convert(batch, columns);
}
