// The columns of the tables of records. docs/formats/parquet.md explains each.
import { familyOf } from '../../analysis/kernels/families';
import { lineOf } from '../../analysis/lines/sites';
import type { StepIndex } from '../../analysis/steps/step-index';
import { memoized } from '../../base/memoized';
import { type Agent, agentLabel } from '../../model/agent';
import { type AnyBatch, BATCH_ROWS, type Batch, isUntimed } from '../../model/batch';
import type { Kernel } from '../../model/code';
import { placeOf } from '../../model/job/jobs';
import { rankOf } from '../../model/job/rank';
import { ownFrame } from '../../model/stacks/own-code';
import type { Process, Trace } from '../../model/trace';
import {
  boolean,
  type Cells,
  type Column,
  type Columns,
  computed,
  fixedText,
  integer,
  lookedUp,
  NULL,
  type Rows,
  text,
  unlessZero,
} from './columns';

type Work = Batch<'dispatches'> | Batch<'copies'>;

export const agentName = (agent: Agent | undefined): string | undefined =>
  agent && agentLabel(agent, 'type-relative').join(' ');

/**
 * The columns of one process's tables. Call `placeCalls` or `placeWork` on each batch first, for `step` and `phase`.
 */
export class RecordColumns {
  private readonly places = new Int32Array(BATCH_ROWS);
  private readonly lineOf = memoized((stack: number) => {
    const frame = ownFrame(this.process.stacks?.at(stack) ?? []);
    return frame ? lineOf(frame) : null;
  });

  constructor(
    readonly process: Process,
    readonly trace: Trace,
    readonly steps: StepIndex,
  ) {}

  placeCalls(batch: AnyBatch): void {
    this.steps.placeCalls(batch, this.places);
  }

  placeWork(batch: Work): void {
    this.steps.placeWork(batch, this.places);
  }

  /** Every table begins with these. */
  identity(): Columns<unknown> {
    const { process, trace } = this;
    const place = rankOf(process.environment) ?? placeOf(trace, process);
    return {
      host: fixedText(process.hostname),
      rank: integer(place?.rank ?? NULL),
      pid: integer(process.pid || NULL),
    };
  }

  /** On the process's own clock. */
  time<B>(cells: Cells<B>): Column<B> {
    return integer(cells, this.process.originNs);
  }

  unixTime<B>(cells: Cells<B>): Column<B> {
    const { unixOffsetNs } = this.trace;
    return unixOffsetNs === undefined ? integer(NULL) : integer(cells, this.process.originNs + unixOffsetNs);
  }

  /** The line of the user's own code that each stack goes through. */
  source<B extends Rows>(stacksOf: (batch: B) => Float64Array): Columns<B> {
    const hasStacks = this.process.stacks !== undefined;
    const stacks = hasStacks ? stacksOf : NULL;
    return {
      source_function: text(stacks, (stack) => this.lineOf(stack)?.function ?? undefined),
      source_file: text(stacks, (stack) => this.lineOf(stack)?.file ?? undefined),
      source_line: integer(hasStacks ? lookedUp(stacksOf, (stack) => this.lineOf(stack)?.line) : NULL),
    };
  }

  calls(): Columns<Batch<'calls'>> {
    return this.record<Batch<'calls'>>(DURATION, {
      domain: this.domain(),
      parent_id: integer(unlessZero((batch) => batch.ancestor)),
      stream: integer((batch) => batch.stream),
      result: integer((batch) => batch.result),
    });
  }

  ranges(): Columns<Batch<'calls'>> {
    const { operations } = this.process;
    return this.record<Batch<'calls'>>(DURATION, {
      operation: text(
        (batch) => batch.operation,
        (id) => operations[id].name,
      ),
      parent_id: integer(unlessZero((batch) => batch.ancestor)),
    });
  }

  /** `values` are the columns that come from the calls' arguments. */
  communication(values: Columns<Batch<'calls'>>): Columns<Batch<'calls'>> {
    return this.record(DURATION, { domain: this.domain(), ...values });
  }

  kernels(): Columns<Batch<'dispatches'>> {
    type B = Batch<'dispatches'>;
    const { kernels, namesOf } = this.process;
    const ids = (batch: B): Float64Array => batch.kernel;
    const ofKernel = (key: keyof Kernel & `${string}gprs`): Column<B> =>
      integer(lookedUp(ids, (id) => kernels.get(id)?.[key]));
    // A kernel keeps its family when flags shorten its name, or give it that of a range.
    const familyOfId = memoized((id: number) => {
      const symbol = kernels.get(id)?.symbol;
      return symbol ? familyOf(namesOf(symbol).demangled) : '';
    });
    return this.record<B>(WORK_DURATION, {
      family: text(ids, familyOfId),
      agent: this.agent((batch) => batch.agent),
      queue: integer((batch) => batch.queue),
      ...this.work(),
      grid_x: integer((batch) => batch.gridX),
      grid_y: integer((batch) => batch.gridY),
      grid_z: integer((batch) => batch.gridZ),
      workgroup_x: integer((batch) => batch.workgroupX),
      workgroup_y: integer((batch) => batch.workgroupY),
      workgroup_z: integer((batch) => batch.workgroupZ),
      lds_bytes: integer((batch) => batch.groupBytes),
      scratch_bytes: integer((batch) => batch.privateBytes),
      vgprs: ofKernel('vgprs'),
      accum_vgprs: ofKernel('accumVgprs'),
      sgprs: ofKernel('sgprs'),
      copy_bytes: integer(unlessZero((batch) => batch.copyBytes)),
    });
  }

  copies(): Columns<Batch<'copies'>> {
    return this.record<Batch<'copies'>>(WORK_DURATION, {
      from_agent: this.agent((batch) => batch.sourceAgent),
      to_agent: this.agent((batch) => batch.agent),
      bytes: integer((batch) => batch.size),
      pinned: boolean((batch) => batch.pinned),
      ...this.work(),
    });
  }

  memory(): Columns<Batch<'memory'>> {
    return this.record<Batch<'memory'>>(DURATION, {
      agent: this.agent((batch) => batch.agent),
      bytes: integer((batch) => batch.size),
      address: integer((batch) => batch.address),
      range_name: this.name((batch) => batch.rangeName),
    });
  }

  private record<B extends AnyBatch>(duration: Cells<B>, own: Columns<B>): Columns<B> {
    return {
      ...this.identity(),
      step: this.ofStep(this.steps.numbers),
      phase: this.ofStep(this.steps.phases),
      name: this.name((batch) => batch.name),
      start_ns: this.time((batch) => batch.start),
      end_ns: this.time((batch) => batch.end),
      duration_ns: integer(duration),
      unix_ns: this.unixTime((batch) => batch.start),
      thread: integer((batch) => batch.thread),
      correlation_id: integer(unlessZero((batch) => batch.correlation)),
      ...own,
      ...this.source((batch: B) => batch.stack),
    };
  }

  private work(): Columns<Work> {
    return {
      stream: integer((batch) => batch.stream),
      launch_ns: this.time((batch) => batch.enqueued),
      graph: integer(unlessZero((batch) => batch.graph)),
      range_name: this.name((batch) => batch.rangeName),
    };
  }

  private ofStep(byPlace: Float64Array): Column<AnyBatch> {
    const { places } = this;
    const cells = computed(({ length }: AnyBatch, cells) => {
      for (let row = 0; row < length; row++) cells[row] = places[row] < 0 ? NULL : byPlace[places[row]];
    });
    return integer(byPlace.length > 0 ? cells : NULL);
  }

  private name<B>(cells: Cells<B>): Column<B> {
    return text(cells, (index) => this.process.names.at(index));
  }

  private agent<B>(cells: Cells<B>): Column<B> {
    return text(cells, (index) => agentName(this.process.agents[index]));
  }

  private domain(): Column<AnyBatch> {
    return text(
      (batch) => batch.operation,
      (id) => this.process.operations[id].domain,
    );
  }
}

const DURATION = computed(({ length, start, end }: AnyBatch, cells) => {
  for (let row = 0; row < length; row++) cells[row] = end[row] - start[row];
});

/** Null for work whose times are missing, which would otherwise pull a mean down. */
const WORK_DURATION = computed((batch: Work, cells) => {
  const { length, start, end } = batch;
  for (let row = 0; row < length; row++) cells[row] = isUntimed(batch, row) ? NULL : end[row] - start[row];
});
