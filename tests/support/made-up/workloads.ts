/** Made-up programs whose steps are known: they run on a pretend host and GPU, and give a process in memory. */
import { BATCH_ROWS, createBatch } from '../../../src/model/batch';
import type { Process } from '../../../src/model/trace';
import { memoryProcess, type PlainCall } from './memory-trace';

const MAIN = 4100;
const CELLS = ['enqueued', 'start', 'end', 'thread', 'gridX'] as const;

export class Program {
  /** By phase, when each step's host and GPU work had both ended. */
  readonly truth = new Map<string, number[]>();
  thread = MAIN;
  private readonly calls: PlainCall[] = [];
  private readonly kernels: { name: string; cells: number[] }[] = [];
  private hostNs = 1000;
  private gpuNs = 0;

  /** Without `ranges`, a range only runs its body. */
  constructor(
    private seed: number,
    readonly options: { ranges?: boolean; calls?: boolean } = {},
  ) {}

  /** A whole number from `low` to `high`. */
  random(low: number, high: number) {
    this.seed = (Math.imul(this.seed, 1_664_525) + 1_013_904_223) >>> 0;
    return low + Math.floor((this.seed / 2 ** 32) * (high - low + 1));
  }

  launch(...names: string[]) {
    for (const name of names) this.kernel(name);
  }

  kernel(name: string, { gridX = 256, ns = 20_000 + this.random(0, 400) } = {}) {
    this.hostNs += 5000;
    const start = Math.max(this.hostNs + 1000, this.gpuNs);
    this.gpuNs = start + ns;
    const enqueued = this.options.calls === false ? Number.NaN : this.hostNs;
    this.kernels.push({ name, cells: [enqueued, start, this.gpuNs, this.thread, gridX] });
  }

  wait() {
    const start = this.hostNs + 1;
    this.hostNs = Math.max(start, this.gpuNs) + 1;
    if (this.options.calls !== false)
      this.calls.push({ name: 'hipDeviceSynchronize', start, end: this.hostNs });
  }

  range(name: string, body: () => void) {
    const [start, thread] = [++this.hostNs, this.thread];
    body();
    if (this.options.ranges)
      this.calls.push({ name, domain: 'MARKER_API', thread, start, end: ++this.hostNs });
  }

  step(phase: string, range: string, body: () => void) {
    this.range(range, body);
    const ends = this.truth.get(phase) ?? [];
    this.truth.set(phase, ends);
    ends.push(Math.max(this.hostNs, this.gpuNs));
  }

  repeat(times: number, body: (index: number) => void) {
    for (let index = 0; index < times; index++) body(index);
  }

  /** Without its first `skipped` kernels, and with those of several streams out of order. */
  process(skipped = 0): Process {
    const dispatches = this.kernels.slice(skipped);
    for (let at = 1; at < dispatches.length; at += this.random(2, 50))
      [dispatches[at - 1], dispatches[at]] = [dispatches[at], dispatches[at - 1]];
    const names = [...new Set(dispatches.map(({ name }) => name))];
    const operation = 'KERNEL_DISPATCH_COMPLETE';
    const ofEachName = names.map((name) => ({ name, operation, start: 0, end: this.gpuNs }));
    const process = memoryProcess({ calls: this.calls, dispatches: ofEachName });
    // Plain records would be too slow for this many kernels.
    function* batches() {
      const batch = createBatch('dispatches');
      for (let first = 0; first < dispatches.length; first += BATCH_ROWS) {
        const rows = dispatches.slice(first, first + BATCH_ROWS);
        batch.name.set(rows.map(({ name }) => process.names.length - names.length + names.indexOf(name)));
        for (const [index, column] of CELLS.entries())
          batch[column].set(rows.map(({ cells }) => cells[index]));
        batch.length = rows.length;
        yield batch;
      }
    }
    const read = (table: 'calls') => (String(table) === 'dispatches' ? batches() : process.read(table));
    const counts = new Map(process.counts).set('KERNEL_DISPATCH', dispatches.length);
    return { ...process, counts, read: read as Process['read'] };
  }
}

export interface Network {
  readonly layers: number;
  /** At most this many experts run in a layer, each time another number. */
  readonly experts?: number;
  /** Every so many layers, attention is of another sort. */
  readonly hybrid?: number;
}

export function forward(
  p: Program,
  { layers, experts = 0, hybrid = 0 }: Network,
  product = 'gemm',
  attention = 'flash_attn',
) {
  p.launch('embedding', 'add');
  p.repeat(layers, (layer) =>
    p.range(`model.layers ${layer}`, () => {
      p.launch('rms_norm', `${product}_qkv`, 'rope');
      p.range('aten::attention', () => p.launch(hybrid && layer % hybrid === 0 ? 'window_attn' : attention));
      p.launch(`${product}_out`, 'add', 'rms_norm');
      p.repeat(experts ? p.random(1, experts) : 1, () => p.launch(`${product}_up`, 'silu', `${product}_out`));
      p.launch('add');
    }),
  );
  p.launch('rms_norm', `${product}_head`);
}

/** Another thread launches it, as in PyTorch. */
export function backward(p: Program, { layers }: Network) {
  p.range('backward', () => {
    p.thread++;
    p.launch('fill', 'loss_backward', 'gemm_nt');
    p.repeat(layers, () =>
      p.launch('gemm_nt', 'silu_backward', 'gemm_tn', 'rms_norm_backward', 'attn_bwd', 'add'),
    );
    p.launch('embedding_backward');
    p.thread--;
  });
}

function setUp(p: Program) {
  p.range('set-up', () => p.repeat(p.random(0, 30), () => p.launch('fill', 'random_normal')));
  p.wait();
}

function networkOf(p: Program): Network {
  return { layers: p.random(2, 16), experts: p.random(0, 1) * 4, hybrid: p.random(0, 2) ? 0 : 4 };
}

/** Each returns the phase that is the main one, or nothing if it has no steps. */
export const WORKLOADS: Record<string, (p: Program) => string | undefined> = {
  training(p) {
    const network = networkOf(p);
    const [microBatches, logEvery, evalSteps] = [
      p.random(0, 1) ? 1 : p.random(2, 6),
      p.random(1, 9),
      p.random(0, 1) * 3,
    ];
    const [waits, tunes, updates, steps] = [p.random(0, 1), p.random(0, 1), p.random(1, 5), p.random(4, 12)];
    const name = ['step', 'step #', 'ProfilerStep#', 'iteration #', 'update #', 'train_batch'][
      p.random(0, 5)
    ];
    let count = 0;
    setUp(p);
    p.repeat(p.random(1, 3), (epoch) =>
      p.range(`epoch ${epoch}`, () => {
        p.repeat(steps, () =>
          p.step('train', name.replace(' #', ` ${++count}`).replace('#', `#${count}`), () => {
            p.repeat(microBatches, (batch) =>
              p.range(`micro-batch ${batch}`, () => {
                p.range('forward', () => forward(p, network));
                if (tunes && count === 1 && batch === 0)
                  p.repeat(6, (it) => p.repeat(10, () => p.launch(`trial_${it}`)));
                p.launch('cross_entropy');
                backward(p, network);
              }),
            );
            p.range('Optimizer.step#Adam.step', () =>
              p.repeat(updates, () => p.launch('multi_tensor_apply')),
            );
            if (logEvery > 2 && count % logEvery === 0) p.launch('sum', 'sqrt');
            if (waits) p.wait();
          }),
        );
        p.repeat(evalSteps, () =>
          p.step('eval', 'eval_step', () => {
            forward(p, network);
            p.launch('cross_entropy');
            p.wait();
          }),
        );
      }),
    );
    return 'train';
  },

  serving(p) {
    const network = networkOf(p);
    const names = [
      ['prefill', 'decode'],
      ['step[EXTEND bs=1]', 'step[DECODE bs=8]'],
      ['step', 'step'],
    ][p.random(0, 2)];
    const token = (phase: string, range: string, product: string, attention: string) =>
      p.step(phase, range, () => {
        forward(p, network, product, attention);
        p.launch('argmax');
        p.wait();
      });
    setUp(p);
    p.repeat(p.random(2, 4), (request) =>
      p.range(`request ${request}`, () => {
        token('prefill', names[0], 'gemm', 'flash_attn');
        p.repeat(p.random(6, 20), () => token('decode', names[1], 'gemv', 'paged_attn'));
      }),
    );
    return 'decode';
  },

  'a solver that converges within each step'(p) {
    setUp(p);
    p.repeat(p.random(8, 30), () =>
      p.step('time', 'advance', () => {
        p.launch('boundary', 'assemble');
        p.repeat(p.random(5, 40), () => {
          p.launch('spmv', 'dot', 'axpy', 'axpy', 'dot');
          p.wait();
        });
        p.launch('correct');
      }),
    );
    p.launch('checksum');
    return 'time';
  },

  'a stencil with output now and then'(p) {
    const every = p.random(5, 12);
    setUp(p);
    p.repeat(p.random(40, 300), (step) =>
      p.step('time', 'sweep', () => {
        p.launch('halo', 'flux', 'flux', 'integrate');
        if (step % every === 0) p.launch('gather');
        p.wait();
      }),
    );
    return 'time';
  },

  'layers without telling names, whose kernels are swapped now and then'(p) {
    const layers = p.random(4, 10);
    p.repeat(p.random(30, 60), () =>
      p.step('token', 'token', () => {
        p.repeat(26 * layers, (place) => p.launch(`tile<${p.random(0, 9) ? place % 26 : p.random(0, 99)}>`));
        p.wait();
      }),
    );
    return 'token';
  },

  'one kernel between waits'(p) {
    const launches = p.random(1, 12);
    p.repeat(p.random(5, 30), () =>
      p.step('time', 'round', () => {
        p.repeat(launches, () => p.launch('stencil'));
        p.wait();
      }),
    );
    return 'time';
  },

  'one kernel on several grids'(p) {
    const levels = p.random(2, 6);
    p.repeat(p.random(5, 30), () =>
      p.step('cycle', 'cycle', () =>
        p.repeat(levels, (level) => p.kernel('smooth', { gridX: 4096 >> level })),
      ),
    );
    return 'cycle';
  },

  'one pass through many layers'(p) {
    const network = { ...networkOf(p), layers: p.random(3, 96) };
    if (p.random(0, 1)) setUp(p);
    forward(p, network);
    if (p.random(0, 1)) backward(p, network);
    p.wait();
    return undefined;
  },
};
