// The benchmark's results, as a Markdown table.
import type { Times } from './measure.js';

/** Bounds the ratio of ours to the other, or of the other to ours. */
export type Target = { readonly atMost: number } | { readonly timesBelow: number };

export interface Row {
  readonly measure: string;
  readonly unit: string;
  /** One figure, or CPU and wall time. A target must hold for both. */
  readonly ours: number | Times;
  readonly beside: string;
  readonly other: number | Times;
  readonly target?: Target;
}

const HEADER = ['Measure', 'Ours', 'Beside', 'Its figure', 'Ratio', 'Target', 'Result'];

const figures = (value: number | Times): number[] =>
  typeof value === 'number' ? [value] : [value.cpu, value.wall];

const joined = (values: number[], digits: number): string =>
  values.map((value) => value.toFixed(digits)).join(' / ');

function cells({ measure, unit, beside, target, ...row }: Row): string[] {
  const [ours, other] = [figures(row.ours), figures(row.other)];
  const isCeiling = target !== undefined && 'atMost' in target;
  const ratios = ours.map((own, i) => (isCeiling ? own / other[i] : other[i] / own));
  const met = ratios.every((ratio) =>
    isCeiling ? ratio <= target.atMost : ratio >= (target?.timesBelow ?? 0),
  );
  return [
    measure,
    `${joined(ours, 0)} ${unit}`,
    beside,
    `${joined(other, 0)} ${unit}`,
    isCeiling ? `${joined(ratios, 2)}x` : `${joined(ratios, 1)}x below`,
    !target ? '' : isCeiling ? `at most ${target.atMost}x` : `${target.timesBelow}x below`,
    !target ? '' : met ? 'met' : '**missed**',
  ];
}

const line = (texts: string[]): string => `| ${texts.join(' | ')} |`;

export const TABLE_HEADER = `${line(HEADER)}\n${line(HEADER.map(() => '---'))}`;

export const tableRow = (row: Row): string => line(cells(row));
