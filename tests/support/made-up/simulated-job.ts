// A job whose true times are known, as the clocks of its hosts would have recorded it.
import { Evidence, type Fit } from '../../../src/analysis/clocks/evidence';
import { type Exchanges, ExchangeTables } from '../../../src/analysis/job/exchange-tables';

export interface Plan {
  readonly hosts: number;
  readonly ranksPerHost: number;
  readonly steps: number;
  readonly stepNs: number;
  readonly seed: number;
  /** Who sends to whom in each step: both neighbours, the next on a ring, or the next on a chain. */
  readonly messages: 'none' | 'halo' | 'ring' | 'chain';
  /** All ranks, or pairs of neighbours in turn. */
  readonly collectives: 'none' | 'world' | 'pairs';
  readonly driftPpm: number;
  /** By how much each drift swings during the run. */
  readonly wanderPpm: number;
  /** How much longer the last rank works in every step. */
  readonly lateNs: number;
}

export const LATENCY_NS = 2000;

export interface Job {
  readonly plan: Plan;
  readonly lengthNs: number;
  /** What a host's clock reads at a true time. */
  readonly readings: ((ns: number) => number)[];
  readonly exchanges: Exchanges[];
  /** The ranks and true times of each send and its receive. */
  readonly messages: [from: number, sent: number, to: number, received: number][];
  /** Those of each collective's ranks. */
  readonly collectives: [rank: number, arrival: number, departure: number][][];
}

export function simulate(plan: Plan): Job {
  const { hosts, ranksPerHost, steps, stepNs } = plan;
  let state = plan.seed % 2_147_483_646 || 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const latency = () => LATENCY_NS * (1 + random() + (random() < 0.02 ? 200 * random() : 0));
  const periodNs = steps * (stepNs + plan.lateNs);
  const readings = Array.from({ length: hosts }, () => {
    const [offsetNs, drift, phase] = [1e8 * random(), plan.driftPpm * (2e-6 * random() - 1e-6), 7 * random()];
    const swingNs = (plan.wanderPpm * 0.5e-6 * periodNs) / (2 * Math.PI);
    const swing = (ns: number) => swingNs * (1 + Math.sin((2 * Math.PI * ns) / periodNs + phase));
    return (ns: number) => Math.round(offsetNs + ns * (1 + drift) + swing(ns));
  });
  const size = hosts * ranksPerHost;
  const ranks = Array.from({ length: size }, (_, rank) => rank);
  const tables = ranks.map(() => new ExchangeTables());
  const known = ranks.map(() => new Map<string, number>());
  const now = ranks.map(() => 0);
  const job = { plan, readings, messages: [] as Job['messages'], collectives: [] as Job['collectives'] };

  function note(
    rank: number,
    table: 'collectives' | 'sends' | 'receives',
    key: string,
    cells: Record<string, number>,
  ) {
    if (!known[rank].has(key))
      known[rank].set(key, tables[rank].addCommunicator({ key, library: 'MPI', size, isGuessed: false }));
    const read = readings[Math.floor(rank / ranksPerHost)];
    const row = tables[rank][table].addRow();
    const times = { arrival: read(cells.arrival), departure: read(cells.departure) };
    for (const [name, value] of Object.entries({ ...cells, ...times, communicator: known[rank].get(key) }))
      (tables[rank][table].columns as Record<string, Float64Array>)[name][row] = value as number;
  }
  function pass(by: number, tag: number) {
    const sent = [...now];
    for (const from of ranks) {
      if (plan.messages === 'chain' && from === size - 1) continue;
      const to = (from + by + size) % size;
      const received = Math.max(sent[to], sent[from] + latency());
      note(from, 'sends', 'world', { peer: to, tag, arrival: sent[from], departure: sent[from] });
      note(to, 'receives', 'world', { peer: from, tag, arrival: sent[to], departure: received });
      job.messages.push([from, sent[from], to, received]);
      now[to] = received;
    }
  }
  function meet(members: number[], key: string, sequence: number) {
    const lastNs = Math.max(...members.map((rank) => now[rank]));
    const stays = members.map((rank): [number, number, number] => [rank, now[rank], lastNs + latency()]);
    for (const [rank, arrival, departure] of stays) {
      note(rank, 'collectives', key, { sequence, holdsAll: 1, arrival, departure });
      now[rank] = departure;
    }
    job.collectives.push(stays);
  }

  for (let step = 0; step < steps; step++) {
    for (const rank of ranks) now[rank] += stepNs + 20_000 * random() + (rank === size - 1 ? plan.lateNs : 0);
    if (plan.messages !== 'none') pass(1, step % 3);
    if (plan.messages === 'halo') pass(-1, 7);
    if (plan.collectives === 'world') meet(ranks, 'world', step);
    if (plan.collectives === 'pairs')
      for (let rank = step % 2; rank + 1 < size; rank += 2) meet([rank, rank + 1], `pair ${rank}`, step >> 1);
  }
  return { ...job, lengthNs: Math.max(...now) + stepNs, exchanges: tables.map((it) => it.finish()) };
}

/** The wall clocks say that all hosts began together, which is up to 100 ms off. */
export function fitOf(
  { plan, readings, lengthNs, exchanges }: Job,
  tmpFolder: string,
  isWhole = true,
): Fit | undefined {
  const clockOfRank = new Map(exchanges.map((_, rank) => [rank, Math.floor(rank / plan.ranksPerHost)]));
  const extents = readings.map((read) => ({ wallStartNs: 0, lengthNs: read(lengthNs) }));
  const evidence = new Evidence(extents, clockOfRank, tmpFolder);
  for (const [rank, clock] of clockOfRank)
    evidence.add({ clock, rank, sinceNs: 0, program: 0, isWhole }, exchanges[rank]);
  return evidence.fit();
}
