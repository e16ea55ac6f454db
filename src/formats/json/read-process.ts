import { UserError } from '../../base/errors';
import type { Batch } from '../../model/batch';
import { TABLE_OF_DOMAIN } from '../../model/operation';
import type { Stacks } from '../../model/stacks/stacks';
import type { Trace } from '../../model/trace';
import { NameTable } from '../../store/names';
import { PagedTable } from '../../store/paged-table';
import { ProcessBuilder, type RecordType } from '../reading/builder';
import { plain, setTimestamp } from '../reading/json/json-shapes';
import type { JsonSource } from '../reading/json/json-source';
import { Operations } from '../reading/operations';
import { NoTrace, type Reading } from '../reading/reader';
import { Timestamp } from '../reading/timestamp';
import { readAgents } from '../rocprofv3/agents';
import { bigintIn, type Loose, listIn, numberIn, textIn } from '../rocprofv3/loose';
import { readCode, readSystem } from '../rocprofv3/read-objects';
import { environmentIn, fateIn, savedTrace } from '../rocprofv3/run';
import { readCallStacks } from './stacks';

const LISTS = ['agents', 'code_objects', 'kernel_symbols', 'host_functions'];
/** What the records refer to. */
const NEEDED = ['metadata', 'agents', 'strings', 'kernel_symbols'];

const numberOf = (member: Loose): number => numberIn(plain(member));
const textOf = (member: Loose): string => textIn(plain(member));

/** One process of a `results.json`, member by member. */
export class JsonProcess {
  /** Whether records were skipped, because they came before the tables that they refer to. */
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
  /** By the numbers that records have: of the kind, and then of the operation. */
  private readonly types = new Map<number, Map<number, RecordType>>();
  private stacks?: Stacks;
  private builder?: ProcessBuilder;

  constructor(private readonly reading: Reading) {
    this.names = new NameTable(reading.file);
    this.messages = new PagedTable(1, reading.tmpFolder);
  }

  async take(source: JsonSource, key: string): Promise<void> {
    if (key === 'metadata') this.metadata = await source.value();
    else if (key === 'strings') await this.takeStrings(source);
    else if (key === 'call_stacks') this.stacks = await readCallStacks(source);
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
    this.types.clear();
    for (const [index, agent] of this.agents().entries())
      this.agentIndexes.set(String(agent?.id?.handle), index);
    for (const it of this.lists.kernel_symbols)
      this.kernelNames.set(numberIn(it?.kernel_id), textIn(it?.kernel_name));
    for await (const array of source.members()) {
      let number = 0;
      await source.records((record) => {
        number++;
        try {
          this.add(builder, record, array);
        } catch (error) {
          throw error instanceof UserError
            ? new UserError(`record ${number} of ${array}: ${error.message}`)
            : error;
        }
      });
    }
  }

  finish(): Trace {
    const { builder, metadata, lists } = this;
    if (!builder) throw new NoTrace('it has no buffer_records, so it is not the results of a trace.');
    for (const time of [bigintIn(metadata?.init_time), bigintIn(metadata?.fini_time)])
      if (time) builder.time(new Timestamp().set(time));
    const process = builder.finish({
      hostname: textIn(metadata?.node?.hostname),
      pid: numberIn(metadata?.pid) || 0,
      command: listIn(metadata?.command).map(textIn),
      environment: environmentIn(metadata?.run?.environment),
      fate: fateIn(metadata?.run),
      agents: readAgents(this.agents()),
      stacks: this.stacks,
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
    return this.agentIndexes.get(String(plain(id?.handle))) ?? Number.NaN;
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
        await source.records((it) => {
          messages.cells[messages.rowOf(numberOf(it?.key) || 0)] = names.intern(textOf(it?.value));
        });
      } else {
        await source.skip();
      }
    }
  }

  private add(builder: ProcessBuilder, record: Loose, array: string): void {
    const kind = numberOf(record?.kind);
    const operation = numberOf(record?.operation);
    const type = this.types.get(kind)?.get(operation) ?? this.findType(builder, kind, operation, array);
    if (!type) return;
    const { batch, table } = type.rows;
    const ids = record?.correlation_id;
    const correlation = numberOf(ids?.internal);
    let values: Uint8Array | undefined;
    if (table === 'calls') values = this.fillCall(type, record, correlation);
    else if (table === 'dispatches') this.fillDispatch(batch, record);
    else if (table === 'copies') this.fillCopy(batch, record);
    else this.fillMemory(batch, record);
    batch.stack[batch.length] = numberOf(record?.call_stack);
    setTimestamp(builder.start, record?.start_timestamp);
    setTimestamp(builder.end, record?.end_timestamp);
    builder.add(type, numberOf(record?.thread_id), correlation, numberOf(record?.stream_id?.handle), values);
  }

  /** Undefined for a kind that is no part of a trace. */
  private findType(
    builder: ProcessBuilder,
    kindNumber: number,
    operation: number,
    array: string,
  ): RecordType | undefined {
    const table = this.kinds[kindNumber];
    const kind = textIn(table?.kind);
    if (!builder.operations.knows(kind)) {
      if (!kind && array.toUpperCase() in TABLE_OF_DOMAIN)
        throw new UserError('its kind is not among the strings.');
      return void this.reading.note(`the ${array} records are passed over: they are no part of a trace.`);
    }
    // Before ROCm 6.4, a kernel's record had no operation.
    const name =
      kind === 'KERNEL_DISPATCH' ? 'KERNEL_DISPATCH_COMPLETE' : textIn(table?.operations?.[operation]);
    if (!name) throw new UserError('its operation is not among the strings.');
    const type = builder.typeOf(builder.operations.idOf(kind, name));
    this.types.set(kindNumber, (this.types.get(kindNumber) ?? new Map()).set(operation, type));
    return type;
  }

  /** Returns its arguments. */
  private fillCall(type: RecordType, record: Loose, correlation: number): Uint8Array | undefined {
    const { batch } = type.rows;
    const row = batch.length;
    batch.ancestor[row] = numberOf(record?.correlation_id?.ancestor);
    if (type.hasMessage) {
      batch.name[row] = this.messages.cells[this.messages.rowOf(correlation || 0)];
      return undefined;
    }
    const result = plain(record?.retval?.uint64_t_retval);
    batch.result[row] = lowWordOf(result);
    return type.readArguments?.(listIn(record?.args), result, plain);
  }

  private fillDispatch(batch: Batch<'dispatches'>, record: Loose): void {
    const row = batch.length;
    const it = record?.dispatch_info;
    batch.graph[row] = numberOf(record?.graph_exec_id);
    batch.node[row] = numberOf(record?.graph_node_id);
    if (!it || !plain(it)) {
      batch.agent[row] = this.agentOf(record?.dst_agent_id ?? record?.agent_id);
      batch.queue[row] = numberOf(record?.queue_id?.handle);
      return;
    }
    const kernel = numberOf(it.kernel_id);
    const symbol = this.kernelNames.get(kernel);
    const external = numberOf(record?.correlation_id?.external);
    const rangeName = this.renames.get(external);
    if (symbol) batch.name[row] = this.names.intern(symbol);
    batch.agent[row] = this.agentOf(it.agent_id);
    batch.queue[row] = numberOf(it.queue_id?.handle);
    batch.kernel[row] = kernel;
    batch.id[row] = numberOf(it.dispatch_id);
    batch.range[row] = rangeName === undefined ? 0 : external;
    batch.rangeName[row] = rangeName ?? Number.NaN;
    batch.privateBytes[row] = numberOf(it.private_segment_size);
    batch.groupBytes[row] = numberOf(it.group_segment_size);
    batch.workgroupX[row] = numberOf(it.workgroup_size?.x);
    batch.workgroupY[row] = numberOf(it.workgroup_size?.y);
    batch.workgroupZ[row] = numberOf(it.workgroup_size?.z);
    batch.gridX[row] = numberOf(it.grid_size?.x);
    batch.gridY[row] = numberOf(it.grid_size?.y);
    batch.gridZ[row] = numberOf(it.grid_size?.z);
  }

  private fillCopy(batch: Batch<'copies'>, record: Loose): void {
    const row = batch.length;
    batch.graph[row] = numberOf(record?.graph_exec_id);
    batch.node[row] = numberOf(record?.graph_node_id);
    batch.sourceAgent[row] = this.agentOf(record?.src_agent_id);
    this.fillAgentAndSize(batch, record);
  }

  private fillMemory(batch: Batch<'memory'>, record: Loose): void {
    const row = batch.length;
    batch.ancestor[row] = numberOf(record?.correlation_id?.ancestor);
    batch.address[row] = numberOf(record?.address ?? record?.starting_address);
    batch.queue[row] = numberOf(record?.queue_id?.handle);
    batch.flags[row] = numberOf(record?.flags);
    this.fillAgentAndSize(batch, record);
  }

  private fillAgentAndSize({ agent, size, length }: Batch<'copies'> | Batch<'memory'>, record: Loose): void {
    agent[length] = this.agentOf(record?.dst_agent_id ?? record?.agent_id);
    size[length] = numberOf(record?.bytes ?? record?.allocation_size);
  }
}

/** The low 32 bits, signed, of a whole number. NaN for anything else. */
function lowWordOf(value: unknown): number {
  if (Number.isSafeInteger(value)) return (value as number) | 0;
  const wide = bigintIn(value);
  return wide === undefined ? Number.NaN : Number(BigInt.asIntN(32, wide));
}
