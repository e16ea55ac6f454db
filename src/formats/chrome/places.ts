import { Lanes, type Overlap } from '../../analysis/lanes';
import type { Place, Timeline } from './timeline';

/** Linux's thread ids stay below this. */
const FIRST_SPARE_TID = 2 ** 22;

/** Finds places for slices that come in start order. What would overlap gets a `tid` of its own. */
export class Places {
  private readonly rows = new Map<string, { lanes: Lanes; places: Place[] }>();
  private spareTid = FIRST_SPARE_TID;

  /** `noun` is what a `tid` stands for. */
  constructor(
    private readonly timeline: Timeline,
    private readonly overlap: Overlap,
    private readonly noun: string,
  ) {}

  find(pid: number, tid: number, start: number, end: number): Place {
    const key = `${pid} ${tid}`;
    const row = this.rows.get(key) ?? { lanes: new Lanes(this.overlap, () => {}), places: [] as Place[] };
    const lane = row.lanes.place(start, end);
    if (lane === row.places.length) {
      this.rows.set(key, row);
      row.places.push({ pid, tid: lane === 0 ? tid : this.spareTid++ });
      this.timeline.nameThread(
        row.places[lane],
        `${this.noun} ${tid}${lane > 0 ? `, Lane ${lane + 1}` : ''}`,
      );
    }
    return row.places[lane];
  }
}
