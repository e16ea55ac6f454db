// The tables of families, kernels, collectives and graphs.
import type { GraphTime } from '../analysis/figures';
import { REST } from '../analysis/totals/name-groups';
import { counted, grouped } from '../base/text/text';
import { percentText, rateText } from '../base/text/units';
import { bytes, TIMING, time } from './cells';
import { type Cell, figure, type Listing, tableOf } from './document';
import type { Report } from './report';

const Share = ({ share }: { readonly share?: number }): Cell => figure(share, percentText);
const Calls = ({ calls }: { readonly calls: number }): Cell => figure(calls, grouped);
const Total = ({ total_ns }: { readonly total_ns: number }): Cell => time(total_ns);

export function kernelTables(report: Report, most: number): Listing[] {
  const { families, kernels, collectives = null, graphs = null, processes } = report;
  const tellsFamilies = families?.some(({ name }) => name !== 'other');
  return [
    ...tableOf('Kernel families', (tellsFamilies && families) || null, most, {
      Family: ({ name }) => name,
      Calls,
      Total,
      Share,
    }),
    ...tableOf(
      'Kernels',
      kernels,
      most,
      {
        Kernel: ({ name, short_name }) => short_name ?? name,
        ...TIMING,
        Share,
      },
      ({ name }) => name,
    ),
    ...tableOf('Collectives', collectives, most, {
      Collective: ({ name, ranks }) => (ranks ? `${name}, ${counted(ranks, 'rank')}` : name),
      Calls,
      Total,
      Bytes: (it) => bytes(it.bytes),
      Bandwidth: (it) => figure(it.bytes_per_second, rateText),
      'Bus bandwidth': (it) => figure(it.bus_bytes_per_second, rateText),
    }),
    ...tableOf('Graphs', graphs, most, {
      Graph: (graph) => graphTitle(graph, processes.length > 1),
      Launches: ({ launches }) => figure(launches, grouped),
      Nodes: ({ nodes }) => figure(nodes, grouped),
      'GPU time': ({ gpu_ns }) => time(gpu_ns),
      'Per launch': ({ gpu_ns, launches }) => time(gpu_ns / launches),
    }),
  ];
}

function graphTitle({ id, pid, rank }: GraphTime, namesProcess: boolean): string {
  const title = id === null ? REST : `graph ${id}`;
  if (!namesProcess) return title;
  return rank === null ? `${title} of pid ${pid}` : `${title} of rank ${rank}`;
}
