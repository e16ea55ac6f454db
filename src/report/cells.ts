// The cells that the report's tables share.
import type { Timing } from '../analysis/figures';
import { grouped } from '../base/text/text';
import { bytesText, percentText, timeText } from '../base/text/units';
import { type Cell, figure } from './document';

export const time = (ns: number | null): Cell => figure(ns, timeText);
export const share = (ns: number | null, spanNs: number | null): Cell =>
  spanNs === null ? time(ns) : figure(ns, (it) => `${timeText(it)} (${percentText(it / spanNs || 0)})`);
export const bytes = (count: number | null): Cell => figure(count, bytesText);

export const TIMING = {
  Calls: ({ calls }: Timing) => figure(calls, grouped),
  Total: ({ total_ns }: Timing) => time(total_ns),
  Median: ({ median_ns }: Timing) => time(median_ns),
  p99: ({ p99_ns }: Timing) => time(p99_ns),
};
