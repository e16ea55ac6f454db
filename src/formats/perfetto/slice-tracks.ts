import type { Ends } from '../../analysis/timeline/lanes';
import { type Layout, type Slices, Timeline } from '../../analysis/timeline/timeline';
import type { Columns } from '../../store/sorter';
import type { TrackDescriptor } from './messages';
import type { ProcessTracks } from './process-tracks';
import type { Track } from './track';

/** A timeline with a Perfetto track for each lane. The lanes of one key share a name, so Perfetto joins them. */
export class SliceTracks<const C extends string> extends Timeline<C | 'stack'> {
  private readonly tracks: Track[] = [];

  constructor(
    private readonly parent: ProcessTracks,
    layout: Layout<C>,
    private readonly describe: (key: number) => TrackDescriptor,
  ) {
    // Every column makes the sort slower.
    super(parent.process.stacks ? { ...layout, keep: [...layout.keep, 'stack'] } : layout, parent.tmpFolder);
  }

  /** Writes the ends that come before a row's slice, and returns the track to begin it on. */
  advanceTo({ lane, ends, endsBefore }: Slices<C>, row: number): Track {
    this.writeEnds(ends, row === 0 ? 0 : endsBefore[row - 1], endsBefore[row]);
    if (lane[row] === this.tracks.length) this.addTrack();
    return this.tracks[lane[row]];
  }

  /** The stack of a row, or 0. */
  stackAt({ rows }: Slices<C>, row: number): number {
    return this.parent.process.stacks ? (rows as Columns<C | 'stack'>).stack[row] : 0;
  }

  /** Ends every open slice. */
  finish(): void {
    const ends = this.lastEnds();
    this.writeEnds(ends, 0, ends.length);
  }

  private writeEnds({ lane, time }: Ends, from: number, to: number): void {
    for (let end = from; end < to; end++) this.tracks[lane[end]].end(time[end]);
  }

  private addTrack(): void {
    const { track, index } = this.lanes[this.tracks.length];
    const descriptor = this.describe(track);
    this.tracks.push(this.parent.addTrack(index === 0 ? descriptor : { name: descriptor.name }));
  }
}
