import { UserError } from '../../base/errors';
import type { Batch } from '../../model/batch';
import { FILL } from '../../model/catalog/read-only';
import type { Kernel } from '../../model/code';
import type { ProcessBuilder, RecordType } from '../reading/builder';
import type { EventField } from '../reading/json/event-field';
import { readKernel } from '../rocprofv3/read-objects';
import { byText, type Fields, idIn } from './fields';
import { type Launches, sizesIn } from './launches';

/** Device `n` is agent `n + 1`. */
const HOST = 0;
const MAX_DEVICES = 4096;

/** What a copy's name says, as in `Memcpy HtoD (Pinned -> Device)`. */
interface CopySort {
  readonly type: RecordType;
  readonly isFromHost: boolean;
  readonly isToHost: boolean;
  readonly pinned: number;
}

/** Keeps kernels, copies and fills. The builder has the times of each. */
export class GpuEvents {
  readonly kernels = new Map<number, Kernel>();
  /** One more than the highest that had work. */
  devices = 0;
  private readonly kernelIds = new Map<number, number>();
  private readonly kernelType: RecordType;
  private dispatches = 0;
  private copies = 0;
  private readonly nameIn = byText((text) => this.builder.names.intern(text));
  private readonly copySortIn = byText((name) => this.copySortOf(name));

  constructor(
    private readonly builder: ProcessBuilder,
    private readonly fields: Fields,
    private readonly launches: Launches,
  ) {
    this.kernelType = builder.typeOf(builder.operations.idOf('KERNEL_DISPATCH', 'KERNEL_DISPATCH_COMPLETE'));
  }

  addKernel(): void {
    const { fields, kernelType } = this;
    const { batch } = kernelType.rows;
    const row = batch.length;
    const name = this.nameIn(fields.name);
    const [grid, block] = [sizesIn(fields.grid), sizesIn(fields.block)];
    batch.name[row] = name;
    batch.id[row] = ++this.dispatches;
    batch.kernel[row] = this.kernelIds.get(name) ?? this.describeKernel(name);
    batch.agent[row] = this.agentIn(fields.device);
    batch.queue[row] = this.stream();
    batch.groupBytes[row] = fields.sharedBytes.number();
    batch.gridX[row] = grid[0];
    batch.gridY[row] = grid[1];
    batch.gridZ[row] = grid[2];
    batch.workgroupX[row] = block[0];
    batch.workgroupY[row] = block[1];
    batch.workgroupZ[row] = block[2];
    this.add(kernelType, batch, name);
  }

  addCopy(): void {
    const { fields } = this;
    const { type, isFromHost, isToHost, pinned } = this.copySortIn(fields.name);
    const { batch } = type.rows;
    const row = batch.length;
    batch.sourceAgent[row] = isFromHost ? HOST : this.agentIn(fields.fromDevice);
    batch.agent[row] = isToHost ? HOST : this.agentIn(fields.toDevice);
    batch.pinned[row] = pinned;
    this.addTransfer(type);
  }

  addFill(): void {
    const type = this.builder.typeOf(this.builder.operations.of(FILL));
    const { batch } = type.rows;
    batch.agent[batch.length] = batch.sourceAgent[batch.length] = this.agentIn(this.fields.device);
    this.addTransfer(type);
  }

  private addTransfer(type: RecordType): void {
    const { batch } = type.rows;
    batch.id[batch.length] = ++this.copies;
    batch.size[batch.length] = this.fields.bytes.number();
    this.add(type, batch, -type.id);
  }

  private add(type: RecordType, { graph, node, length }: Batch<'copies'>, name: number): void {
    const id = idIn(this.fields.correlation);
    graph[length] = this.fields.graph.number() || 0;
    node[length] = this.launches.addWork(id, name);
    this.builder.add(type, 0, id, this.stream());
  }

  private stream(): number {
    const { stream, tid } = this.fields;
    return idIn(stream.isPresent ? stream : tid);
  }

  /** Without `field`, it is the device on whose track the event lies. */
  private agentIn(field: EventField): number {
    const { device, pid } = this.fields;
    const index = idIn(field.isPresent ? field : device.isPresent ? device : pid);
    if (index >= MAX_DEVICES) throw new UserError(`device ${index} is beyond the limit of ${MAX_DEVICES}.`);
    this.devices = Math.max(this.devices, index + 1);
    return index + 1;
  }

  private describeKernel(name: number): number {
    const id = this.kernels.size + 1;
    const { fields } = this;
    this.kernels.set(id, {
      ...readKernel({ kernel_name: fields.name.text() }),
      vgprs: fields.registers.number() || 0,
    });
    this.kernelIds.set(name, id);
    return id;
  }

  /** `A` is an array and `P` a peer, both on a device. Only NVIDIA's traces say whether host memory is pinned. */
  private copySortOf(name: string): CopySort {
    const [, from, to] = /\b([HDAP])to([HDAP])\b/.exec(name) ?? /(H|D)(?:ost|evice)To(H|D)/.exec(name) ?? [];
    const [isFromHost, isToHost] = [from === 'H', to === 'H'];
    const direction = from ? `${isFromHost ? 'HOST' : 'DEVICE'}_TO_${isToHost ? 'HOST' : 'DEVICE'}` : 'NONE';
    const { builder } = this;
    const type = builder.typeOf(builder.operations.idOf('MEMORY_COPY', `MEMORY_COPY_${direction}`));
    const pinned = name.includes('Pageable') ? 0 : name.includes('Pinned') ? 1 : Number.NaN;
    return { type, isFromHost, isToHost, pinned };
  }
}
