// What src/report/html puts in the page as JSON, and the page's modules draw.

/** Values at equal steps of time. */
export interface PlottedCurves {
  readonly startNs: number;
  readonly stepNs: number;
  readonly lines: readonly PlottedLine[];
}

export interface PlottedLine {
  readonly label: string;
  readonly values: readonly number[];
}

/** Lines that add up to a whole, each with the name of its colour in page.css. */
export type Stack = readonly (PlottedLine & { readonly colour: string })[];

export interface PlottedUtilisation extends PlottedCurves {
  readonly lines: Stack;
}

export interface PlottedSteps {
  /** Of the steps that are drawn, from 1. */
  readonly numbers: readonly number[];
  /** How many steps each of them stands for. */
  readonly perBar: number;
  readonly lines: Stack;
  readonly medianNs: number;
  /** Where the axis ends. A warm-up step may go beyond. */
  readonly topNs: number;
}

/** Also the name of its colour in page.css. */
export type SliceKind = 'range' | 'operator' | 'call' | 'compute' | 'communication' | 'copies';

/** What the slices of one name share. */
export type Label = readonly [kind: SliceKind, name: string, short?: string, family?: string];

/**
 * `gap` counts from the end of the slice before, or for the first from the excerpt's zero. `label` is an index into
 * `labels`, and `detail` into `details`. A launch and its work share a `link` above 0.
 */
export type PackedSlice = readonly [
  gap: number,
  ns: number,
  label: number,
  detail?: number,
  link?: number,
  count?: number,
  busyPercent?: number,
];

export interface PlottedLane {
  readonly title: string;
  readonly isGpu: boolean;
  readonly rows: readonly (readonly PackedSlice[])[];
}

export interface PlottedExcerpt {
  readonly title: string;
  readonly note: string;
  /** A step begins at 0, and its launches may lie before that. */
  readonly fromNs: number;
  readonly toNs: number;
  readonly processes: readonly { readonly title: string; readonly lanes: readonly PlottedLane[] }[];
}

export interface PlottedTimeline {
  readonly excerpts: readonly PlottedExcerpt[];
  readonly labels: readonly Label[];
  /** The first is empty. */
  readonly details: readonly string[];
}

/** Also its class in page.css. A mark is no frame, such as `[graph]`. */
export type FlameKind = 'own' | 'library' | 'mark' | 'compute' | 'copies';

export type FlameLabel = readonly [kind: FlameKind, short: string, whole: string];

/** `parent` is the index of an earlier box, or -1. `label` is an index into `labels`. */
export type FlameBox = readonly [parent: number, label: number, ns: number, launches: number];

export interface PlottedFlame {
  readonly ns: number;
  readonly launches: number;
  readonly labels: readonly FlameLabel[];
  readonly boxes: readonly FlameBox[];
  /** The time of the widest box that there was no room for, or 0. */
  readonly leftOutNs: number;
}
