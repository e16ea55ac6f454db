import { UserError } from '../../base/errors';
import type { Table } from '../../model/batch';
import { TABLE_OF_DOMAIN } from '../../model/operation';
import type { Trace } from '../../model/trace';
import { NameTable } from '../../store/names';
import { PagedTable } from '../../store/paged-table';
import type { Cells } from '../../store/table-spool';
import { ProcessBuilder, type Reading } from '../reading/builder';
import { Operations } from '../reading/operations';
import { readAgents } from '../rocprofv3/agents';
import { hasMessage } from '../rocprofv3/external-ids';
import { bigintIn, type Loose, listIn, numberIn, textIn, timestampIn } from '../rocprofv3/loose';
import { readCode, readSystem } from '../rocprofv3/read-objects';
import { environmentIn, fateIn, savedTrace } from '../rocprofv3/run';
import type { JsonSource } from './source';

const LISTS = ['agents', 'code_objects', 'kernel_symbols', 'host_functions'];
/** What the records refer to. */
const NEEDED = ['metadata', 'agents', 'strings', 'kernel_symbols'];

/** One process of a `results.json`, member by member. */
export class JsonProcess {
  /** They came before what they refer to. */
  skippedRecords = false;
  private readonly seen = new Set<string>();
  private readonly lists: Record<string, Loose[]> = Object.fromEntries(LISTS.map((key) => [key, []]));
  private metadata: Loose;
  private kinds: Loose[] = [];
  private readonly names: NameTable;
  /** By correlation id, each marker's message as an index into `names`. */
  private readonly messages: PagedTable;
  private readonly renames = new Map<number, number>();
  private readonly agentIndexes = new Map<string, number>();
  private readonly kernelNames = new Map<number, string>();
  private builder?: ProcessBuilder;

  constructor(private readonly reading: Reading) {
    this.names = new NameTable(reading.file);
    this.messages = new PagedTable(1, reading.tmpFolder);
  }

  async take(source: JsonSource, key: string): Promise<void> {
    if (key === 'metadata') this.metadata = await source.value();
    else if (key === 'strings') await this.takeStrings(source);
    else if (LISTS.includes(key)) this.lists[key] = await source.list();
    else if (key === 'buffer_records' && NEEDED.every((name) => this.seen.has(name)))
      await this.takeRecords(source);
    else {
      this.skippedRecords ||= key === 'buffer_records';
      await source.skip();
    }
    this.seen.add(key);
  }

  async takeRecords(source: JsonSource): Promise<void> {
    const builder = new ProcessBuilder(
      this.reading,
      new Operations(Boolean(this.metadata?.verdict)),
      this.names,
    );
    this.builder = builder;
    for (const [index, agent] of this.agents().entries())
      this.agentIndexes.set(String(agent?.id?.handle), index);
    for (const it of this.lists.kernel_symbols)
      this.kernelNames.set(numberIn(it?.kernel_id), textIn(it?.kernel_name));
    for await (const array of source.members()) {
      let number = 0;
      for await (const records of source.batches()) {
        try {
          for (const record of records) {
            number++;
            this.add(builder, record, array);
          }
        } catch (error) {
          throw error instanceof UserError
            ? new UserError(`record ${number} of ${array}: ${error.message}`)
            : error;
        }
      }
    }
  }

  finish(): Trace {
    const { builder, metadata, lists } = this;
    if (!builder) throw new UserError('it has no buffer_records, so it is not the results of a trace.');
    for (const time of [bigintIn(metadata?.init_time), bigintIn(metadata?.fini_time)])
      if (time) builder.time(time);
    const process = builder.finish({
      hostname: textIn(metadata?.node?.hostname),
      pid: numberIn(metadata?.pid) || 0,
      command: listIn(metadata?.command).map(textIn),
      environment: environmentIn(metadata?.run?.environment),
      fate: fateIn(metadata?.run),
      agents: readAgents(this.agents()),
      ...readCode(
        {
          codeObjects: lists.code_objects,
          kernels: lists.kernel_symbols,
          hostFunctions: lists.host_functions,
        },
        (handle) => this.agentOf(handle),
      ),
    });
    return savedTrace([process], readSystem(metadata?.node), metadata?.verdict, metadata?.run);
  }

  close(): void {
    this.messages.close();
  }

  private agents(): Loose[] {
    return this.lists.agents.toSorted((a, b) => numberIn(a?.logical_node_id) - numberIn(b?.logical_node_id));
  }

  private agentOf(id: Loose): number {
    return this.agentIndexes.get(String(id?.handle)) ?? Number.NaN;
  }

  private async takeStrings(source: JsonSource): Promise<void> {
    const { names, messages } = this;
    for await (const key of source.members()) {
      if (key === 'buffer_records') {
        this.kinds = await source.list();
      } else if (key === 'correlation_id') {
        for (const it of listIn((await source.value())?.external))
          this.renames.set(numberIn(it?.key), names.intern(textIn(it?.value)));
      } else if (key === 'marker_api') {
        for await (const entries of source.batches()) {
          for (const it of entries)
            messages.cells[messages.rowOf(numberIn(it?.key) || 0)] = names.intern(textIn(it?.value));
        }
      } else {
        await source.skip();
      }
    }
  }

  private add(builder: ProcessBuilder, record: Loose, array: string): void {
    const table = this.kinds[numberIn(record?.kind)];
    const kind = textIn(table?.kind);
    if (!builder.operations.knows(kind)) {
      if (!kind && array.toUpperCase() in TABLE_OF_DOMAIN)
        throw new UserError('its kind is not among the strings.');
      return void this.reading.note(`the ${array} records are passed over: they are no part of a trace.`);
    }
    // Before ROCm 6.4, a kernel's record had no operation.
    const name =
      kind === 'KERNEL_DISPATCH'
        ? 'KERNEL_DISPATCH_COMPLETE'
        : textIn(table?.operations?.[numberIn(record?.operation)]);
    if (!name) throw new UserError('its operation is not among the strings.');
    const id = builder.operations.idOf(kind, name);
    const operation = builder.operations.list[id];
    const cells: Cells<Table> = {
      thread: numberIn(record?.thread_id),
      correlation: numberIn(record?.correlation_id?.internal),
      ancestor: numberIn(record?.correlation_id?.ancestor),
      stream: numberIn(record?.stream_id?.handle),
    };
    let values: Buffer | undefined;
    if (TABLE_OF_DOMAIN[operation.domain] !== 'calls') {
      Object.assign(cells, this.workCells(record));
    } else if (hasMessage(operation)) {
      cells.name = this.messages.cells[this.messages.rowOf(cells.correlation || 0)];
    } else {
      const result = bigintIn(record?.retval?.uint64_t_retval);
      if (result !== undefined) cells.result = Number(BigInt.asIntN(32, result));
      const printed = listIn(record?.args).map((it) => ({
        value: textIn(it?.value),
        result: textIn(it?.result),
      }));
      values = builder.argumentsOf(id)(printed, result);
    }
    builder.add(id, timestampIn(record?.start_timestamp), timestampIn(record?.end_timestamp), cells, values);
  }

  private workCells(record: Loose): Cells<Table> {
    const launch = { graph: numberIn(record?.graph_exec_id), node: numberIn(record?.graph_node_id) };
    const dispatch = record?.dispatch_info;
    if (dispatch)
      return { ...launch, ...this.dispatchCells(dispatch, numberIn(record?.correlation_id?.external)) };
    return {
      ...launch,
      agent: this.agentOf(record?.dst_agent_id ?? record?.agent_id),
      sourceAgent: this.agentOf(record?.src_agent_id),
      size: numberIn(record?.bytes ?? record?.allocation_size),
      address: numberIn(record?.address ?? record?.starting_address),
      queue: numberIn(record?.queue_id?.handle),
      flags: numberIn(record?.flags),
    };
  }

  private dispatchCells(it: NonNullable<Loose>, external: number): Cells<'dispatches'> {
    const kernel = numberIn(it.kernel_id);
    const symbol = this.kernelNames.get(kernel);
    const rangeName = this.renames.get(external);
    return {
      name: symbol ? this.names.intern(symbol) : undefined,
      agent: this.agentOf(it.agent_id),
      queue: numberIn(it.queue_id?.handle),
      kernel,
      id: numberIn(it.dispatch_id),
      range: rangeName === undefined ? 0 : external,
      rangeName,
      privateBytes: numberIn(it.private_segment_size),
      groupBytes: numberIn(it.group_segment_size),
      workgroupX: numberIn(it.workgroup_size?.x),
      workgroupY: numberIn(it.workgroup_size?.y),
      workgroupZ: numberIn(it.workgroup_size?.z),
      gridX: numberIn(it.grid_size?.x),
      gridY: numberIn(it.grid_size?.y),
      gridZ: numberIn(it.grid_size?.z),
    };
  }
}
