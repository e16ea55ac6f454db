import { ByteBuffer } from '../../base/bytes/byte-writer';
import type { Batch, Table } from '../../model/batch';
import { DOMAINS, type Domain, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import type { ExternalIds } from '../rocprofv3/external-ids';
import { RecordPrinter } from '../rocprofv3/record-printer';
import { layoutOf, UNKNOWN } from './layouts';
import type { CallStacks } from './stacks';
import type { Members } from './stream';

/** In rocprofv3's order, each named after its domain. Those of further domains follow if they have records. */
const ARRAYS = [
  ...['kernel_dispatch', 'hip_api', 'hsa_api', 'marker_api', 'rccl_api', 'memory_copy', 'memory_allocation'],
  ...['scratch_memory', 'rocdecode_api', 'rocjpeg_api', 'pc_sample_host_trap', 'pc_sample_stochastic'],
];
/** The text of so many markers takes about 10 MB. */
const MOST_HELD_MARKERS = 50_000;

/** `buffer_records`. */
export class BufferRecords {
  private printedMarkers?: ByteBuffer;

  /** `renames` is absent without `--kernel-rename`. */
  constructor(
    private readonly process: Process,
    private readonly renames?: ExternalIds,
    private readonly stacks?: CallStacks,
  ) {}

  /**
   * For the messages, which come before the records. Picking a few markers from among many calls takes a pass
   * over them all, so this pass prints their records too.
   */
  *markers(): Generator<Batch<'calls'>> {
    const count = this.process.counts.get('MARKER_API');
    if (!count) return;
    const held = count <= MOST_HELD_MARKERS ? new ByteBuffer() : undefined;
    const printer = this.printerOf('MARKER_API');
    for (const batch of this.process.read('calls', ['MARKER_API'])) {
      if (held) printBatch(printer, held, batch as Batch<Table>);
      yield batch;
    }
    this.printedMarkers = held;
  }

  arrays(): Members {
    const { counts } = this.process;
    const recorded = DOMAINS.filter((domain) => counts.get(domain)).map((it) => it.toLowerCase());
    return Object.fromEntries(
      [...new Set([...ARRAYS, ...recorded])].map((key) => {
        const domain = key.toUpperCase() as Domain;
        return [key, counts.get(domain) ? (out: ByteBuffer) => this.writeArray(domain, out) : []];
      }),
    );
  }

  private writeArray(domain: Domain, out: ByteBuffer): void {
    out.text('[');
    const { size } = out;
    if (domain === 'MARKER_API' && this.printedMarkers) {
      out.bytes(this.printedMarkers.contents);
    } else {
      const printer = this.printerOf(domain);
      for (const batch of this.process.read(TABLE_OF_DOMAIN[domain], [domain]))
        printBatch(printer, out, batch);
    }
    if (out.size > size) out.dropLastByte();
    out.text(']');
  }

  private printerOf(domain: Domain): RecordPrinter<Table> {
    const { process, renames, stacks } = this;
    return new RecordPrinter(layoutOf(domain, process, renames, stacks), process.originNs, UNKNOWN);
  }
}

function printBatch(printer: RecordPrinter<Table>, out: ByteBuffer, batch: Batch<Table>): void {
  printer.use(batch);
  printer.print(out, 0, batch.length);
}
