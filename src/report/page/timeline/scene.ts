// An excerpt unpacked, with each row at its height.
import type { Label, PackedSlice, PlottedExcerpt, PlottedTimeline } from '../data';

export const ROW_HEIGHT = 19;
export const HEADING_HEIGHT = 24;
const LANE_GAP = 6;

export interface Slice {
  readonly start: number;
  readonly end: number;
  readonly top: number;
  readonly label: Label;
  readonly detail: string;
  /** Above 1 for records that were merged, whose longest gives the label. */
  readonly count: number;
  readonly busyShare: number;
  /** A launch and its work share this list. The launch comes first. */
  readonly linked?: readonly Slice[];
}

interface Band {
  readonly title: string;
  readonly top: number;
}

export interface Scene {
  readonly headings: readonly Band[];
  readonly lanes: readonly Band[];
  readonly rows: readonly (readonly Slice[])[];
  readonly height: number;
}

export function sceneOf(
  excerpt: PlottedExcerpt,
  { labels, details }: PlottedTimeline,
  showsHost: boolean,
): Scene {
  const scene = { headings: [] as Band[], lanes: [] as Band[], rows: [] as Slice[][], height: 0 };
  const links: Slice[][] = [];

  function unpack(row: readonly PackedSlice[], top: number): Slice[] {
    let end = 0;
    return row.map(([gap, ns, label, detail = 0, link = 0, count = 1, busyPercent = 100]) => {
      end += gap + ns;
      if (link > 0 && showsHost) links[link] ??= [];
      const slice = {
        start: end - ns,
        end,
        top,
        label: labels[label],
        detail: details[detail],
        count,
        busyShare: busyPercent / 100,
        linked: links[link],
      };
      links[link]?.push(slice);
      return slice;
    });
  }

  for (const { title, lanes } of excerpt.processes) {
    scene.headings.push({ title, top: scene.height });
    scene.height += HEADING_HEIGHT;
    for (const { title, rows } of lanes.filter(({ isGpu }) => isGpu || showsHost)) {
      scene.lanes.push({ title, top: scene.height });
      scene.height += LANE_GAP / 2;
      for (const row of rows) {
        scene.rows.push(unpack(row, scene.height));
        scene.height += ROW_HEIGHT;
      }
      scene.height += LANE_GAP / 2;
    }
  }
  return scene;
}

/** The nearest within `reachNs`, so that a slice thinner than the pointer can be hit. */
export function sliceAt({ rows }: Scene, ns: number, y: number, reachNs: number): Slice | undefined {
  const row = rows.find(([{ top }]) => y >= top && y < top + ROW_HEIGHT) ?? [];
  const distance = ({ start, end }: Slice): number => Math.max(0, start - ns, ns - end);
  return row.filter((slice) => distance(slice) <= reachNs).sort((a, b) => distance(a) - distance(b))[0];
}
