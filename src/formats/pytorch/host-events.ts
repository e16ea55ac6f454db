import { COLLECTIVE, OPERATOR, PYTHON_FRAME } from '../../model/catalog/read-only';
import type { Operation } from '../../model/operation';
import type { ProcessBuilder, RecordType } from '../reading/builder';
import { byText, type Fields, idIn } from './fields';
import { type Launches, sortOfCall } from './launches';

/** Calls keep their correlation ids, which have 32 bits. The ids of all other records follow. */
const FIRST_OWN_ID = 2 ** 32;
/** In old versions, annotations had the category of operators. These are PyTorch's own. */
const ANNOTATION = /^(ProfilerStep#|Optimizer\.\w+#|enumerate\(DataLoader\)#)/;
const SPACE_OUTSIDE_TEXT = /("[^"]*")|\s+/g;

/** By the name of a `ScalarType`. All others, such as `Byte`, `Bool` and the 8-bit floats, take one. */
const ELEMENT_BYTES = new Map(
  Object.entries({
    2: ['Half', 'BFloat16', 'Short', 'UInt16'],
    4: ['Float', 'Int', 'UInt32', 'QInt32', 'ComplexHalf'],
    8: ['Double', 'Long', 'UInt64', 'ComplexFloat'],
    16: ['ComplexDouble'],
  }).flatMap(([bytes, types]) => types.map((type) => [type, Number(bytes)] as const)),
);

/** Keeps what the program's threads did. The builder has the times of each event. */
export class HostEvents {
  /** Of the processes that have events. A file that the profiler wrote has one. */
  readonly pids = new Set<number>();
  private lastPid = 0;
  private nextId = FIRST_OWN_ID;
  private readonly types: { [sort in 'operator' | 'frame' | 'range']?: RecordType } = {};
  private readonly values = [0, 0, 0];
  private readonly nameIn = byText((text) => this.builder.names.intern(text));
  private readonly listIn = byText((json) =>
    this.builder.names.intern(json.replace(SPACE_OUTSIDE_TEXT, '$1')),
  );
  private readonly operatorIn = byText((name) =>
    ANNOTATION.test(name) ? -1 : this.builder.names.intern(name),
  );
  private readonly functionIn = byText((name) => ({
    type: this.builder.typeOf(this.builder.operations.ofRuntimeCall(name)),
    sort: sortOfCall(name),
  }));

  constructor(
    private readonly builder: ProcessBuilder,
    private readonly fields: Fields,
    private readonly launches: Launches,
  ) {}

  addCall(): void {
    const { fields } = this;
    const { type, sort } = this.functionIn(fields.name);
    const id = idIn(fields.correlation);
    const isOwn = id > 0 && this.launches.addCall(id, sort, fields);
    this.builder.add(type, this.thread(), isOwn ? id : this.nextId++, Number.NaN);
  }

  addRange(): void {
    this.types.range ??= this.markerType('roctxThreadRangeA');
    this.addMarker(this.types.range);
  }

  addMark(): void {
    this.addMarker(this.markerType('roctxMarkA'));
  }

  addOperator(): void {
    const { fields, values } = this;
    values[0] = this.operatorIn(fields.name);
    values[1] = this.listIn(fields.shapes);
    values[2] = this.listIn(fields.types);
    if (values[0] < 0) this.addRange();
    // The wait for a collective is recorded as one too.
    else if (fields.collective.isPresent && fields.collective.text() !== 'wait') this.addCollective();
    else {
      this.types.operator ??= this.typeOf(OPERATOR);
      this.builder.addNamed(this.types.operator, this.thread(), this.nextId++, values);
    }
  }

  addFrame(): void {
    this.types.frame ??= this.typeOf(PYTHON_FRAME);
    this.values[0] = this.nameIn(this.fields.name);
    this.builder.addNamed(this.types.frame, this.thread(), this.nextId++, this.values);
  }

  private addCollective(): void {
    const { collective, inElements, outElements, dtype, group, groupSize, groupRanks } = this.fields;
    const elements = Math.max(inElements.number() || 0, outElements.number() || 0);
    const bytes = dtype.isPresent ? elements * (ELEMENT_BYTES.get(dtype.text()) ?? 1) : 0;
    this.builder.addNamed(this.typeOf(COLLECTIVE), this.thread(), this.nextId++, [
      ...this.values,
      ...[
        this.nameIn(collective),
        bytes,
        this.nameIn(group),
        groupSize.number() || 0,
        this.listIn(groupRanks),
      ],
    ]);
  }

  private addMarker(type: RecordType): void {
    const { batch } = type.rows;
    batch.name[batch.length] = this.nameIn(this.fields.name);
    this.builder.add(type, this.thread(), this.nextId++, Number.NaN);
  }

  private markerType(name: string): RecordType {
    return this.builder.typeOf(this.builder.operations.idOf('MARKER_CORE_API', name));
  }

  private typeOf(operation: Operation): RecordType {
    return this.builder.typeOf(this.builder.operations.of(operation));
  }

  /** Also notes the event's process. Python threads that never ran an operator have 0 for both. */
  private thread(): number {
    const pid = idIn(this.fields.pid);
    if (pid !== this.lastPid && pid > 0) this.pids.add(pid);
    this.lastPid = pid;
    return idIn(this.fields.tid);
  }
}
