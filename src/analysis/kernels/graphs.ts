// The table of graphs: how often each was launched, its nodes, and their time.
import { type Batch, isUntimed } from '../../model/batch';
import { rankOf } from '../../model/job/rank';
import type { GraphTime } from '../figures';
import type { Subject } from '../subjects';
import { MOST_GROUPS } from '../totals/name-groups';

/** In place of the ids of a process's graphs beyond the first `MOST_GROUPS`. */
const OTHERS = 0;

export class Graph {
  /** Each launch runs each node once, so the runs of the first node count the launches. */
  firstNode = Number.POSITIVE_INFINITY;
  lastNode = 0;
  launches = 0;
  ns = 0;

  add(node: number, ns: number): void {
    if (node < this.firstNode) [this.firstNode, this.launches] = [node, 0];
    if (node === this.firstNode) this.launches++;
    if (node > this.lastNode) this.lastNode = node;
    this.ns += ns;
  }
}

export class Graphs {
  private readonly bySubject = new Map<Subject, Map<number, Graph>>();

  add(subject: Subject, batch: Batch<'dispatches'> | Batch<'copies'>): void {
    const { length, graph, node, start, end } = batch;
    let last: Graph | undefined;
    let lastId = 0;
    for (let row = 0; row < length; row++) {
      if (!(graph[row] > 0)) continue;
      if (!last || graph[row] !== lastId) last = this.graphOf(subject, graph[row]);
      lastId = graph[row];
      last.add(node[row] || 0, isUntimed(batch, row) ? 0 : end[row] - start[row]);
    }
  }

  merge(other: Graphs): void {
    for (const [subject, graphs] of other.bySubject) this.bySubject.set(subject, graphs);
  }

  /** The most time first. */
  times(): GraphTime[] {
    return [...this.bySubject]
      .flatMap(([{ process }, graphs]) =>
        Array.from(graphs, ([id, { launches, lastNode, ns }]) => ({
          id: id === OTHERS ? null : id,
          pid: process.pid || null,
          rank: rankOf(process.environment)?.rank ?? null,
          launches,
          nodes: lastNode + 1,
          gpu_ns: ns,
        })),
      )
      .sort((a, b) => b.gpu_ns - a.gpu_ns);
  }

  private graphOf(subject: Subject, id: number): Graph {
    const graphs = this.bySubject.get(subject) ?? new Map<number, Graph>();
    this.bySubject.set(subject, graphs);
    const key = graphs.size < MOST_GROUPS || graphs.has(id) ? id : OTHERS;
    const graph = graphs.get(key) ?? new Graph();
    graphs.set(key, graph);
    return graph;
  }
}
