import type { ByteWriter } from '../../base/bytes/byte-writer';
import { TimestampPrinter } from '../../base/bytes/decimal';
import type { PhraseCache } from '../../base/bytes/phrase';
import type { Batch, Table } from '../../model/batch';
import { DOMAINS, type Domain, showsArguments, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import { viewOf } from '../rocprofv3/arguments';
import { CallValues } from './arguments';
import { afterArguments, layoutOf } from './layouts';
import { escapedNames, type Members, Separator } from './stream';
import { columnsOf, Template } from './template';

/** In rocprofv3's order, each named after its domain. Those of further domains follow if they have records. */
const ARRAYS = [
  ...['kernel_dispatch', 'hip_api', 'hsa_api', 'marker_api', 'rccl_api', 'memory_copy', 'memory_allocation'],
  ...['scratch_memory', 'rocdecode_api', 'rocjpeg_api', 'pc_sample_host_trap', 'pc_sample_stochastic'],
];

/** `buffer_records`. `externalIds` is by name, and absent without `--kernel-rename`. */
export function bufferRecords(process: Process, externalIds?: Float64Array): Members {
  const recorded = DOMAINS.filter((domain) => process.counts.get(domain)).map((it) => it.toLowerCase());
  return Object.fromEntries(
    [...new Set([...ARRAYS, ...recorded])].map((key) => {
      const domain = key.toUpperCase() as Domain;
      if (!process.counts.get(domain)) return [key, []];
      return [key, (out: ByteWriter) => new RecordArray(process, domain, out, externalIds).write()];
    }),
  );
}

class RecordArray {
  private readonly table: Table;
  private readonly clock: TimestampPrinter;
  private readonly comma: Separator;
  private readonly hasArguments: readonly boolean[];
  // By operation, and made when first needed.
  private readonly templates: (Template<Table> | undefined)[];
  private readonly values: (CallValues | undefined)[];
  private readonly endings: (Template<Table> | undefined)[];

  constructor(
    private readonly process: Process,
    private readonly domain: Domain,
    private readonly out: ByteWriter,
    private readonly externalIds?: Float64Array,
  ) {
    this.table = TABLE_OF_DOMAIN[domain];
    this.clock = new TimestampPrinter(process.originNs);
    this.comma = new Separator(out);
    this.hasArguments = process.operations.map(showsArguments);
    this.templates = process.operations.map(() => undefined);
    this.values = process.operations.map(() => undefined);
    this.endings = process.operations.map(() => undefined);
  }

  write(): void {
    const { process, domain, table, out } = this;
    out.text('[');
    if (process.operations.some((operation, id) => operation.domain === domain && this.hasArguments[id])) {
      const texts = escapedNames(process);
      for (const batch of process.read('calls', [domain])) this.writeWithArguments(batch, texts);
    } else {
      for (const batch of process.read(table, [domain])) this.writePlain(batch);
    }
    out.text(']');
  }

  private writePlain(batch: Batch<Table>): void {
    const columns = columnsOf(this.table, batch);
    for (let row = 0; row < batch.length; row++) this.begin(batch.operation[row] | 0, columns, row);
  }

  private writeWithArguments(batch: Batch<'calls'>, texts: PhraseCache): void {
    const { out, hasArguments, values, endings } = this;
    const columns = columnsOf('calls', batch);
    const source = viewOf(batch.bytes);
    for (let row = 0; row < batch.length; row++) {
      const id = batch.operation[row] | 0;
      this.begin(id, columns, row);
      if (!hasArguments[id]) continue;
      values[id] ??= new CallValues(this.process.operations[id], texts);
      values[id].write(out, batch, row, source);
      endings[id] ??= new Template(this.table, afterArguments(this.process.operations[id]), this.clock);
      endings[id].write(out, columns, row);
    }
  }

  private begin(id: number, columns: readonly Float64Array[], row: number): void {
    const { templates } = this;
    templates[id] ??= new Template(
      this.table,
      layoutOf(this.process.operations[id], this.externalIds),
      this.clock,
    );
    this.comma.next();
    templates[id].write(this.out, columns, row);
  }
}
