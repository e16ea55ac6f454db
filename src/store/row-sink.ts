import { BATCH_ROWS } from '../model/batch';
import { type Columns, StartOrder } from './start-order';

const RUN_BYTES = 12 << 20;

/** A `StartOrder` that takes one row at a time. `correlation` is free for any number: it only breaks ties. */
export class RowSink {
  private readonly order: StartOrder<'value'>;
  private readonly rows = {
    length: 0,
    start: new Float64Array(BATCH_ROWS),
    end: new Float64Array(BATCH_ROWS),
    correlation: new Float64Array(BATCH_ROWS),
    value: new Float64Array(BATCH_ROWS),
  };

  constructor(tmpFolder: string) {
    this.order = new StartOrder(['value'], tmpFolder, RUN_BYTES);
  }

  add(start: number, end: number, correlation: number, value: number): void {
    const { rows } = this;
    const row = rows.length++;
    rows.start[row] = start;
    rows.end[row] = end;
    rows.correlation[row] = correlation;
    rows.value[row] = value;
    if (rows.length === BATCH_ROWS) this.flush();
  }

  sorted(): Generator<Columns<'value'>> {
    this.flush();
    return this.order.sorted();
  }

  private flush(): void {
    this.order.add(this.rows);
    this.rows.length = 0;
  }
}
