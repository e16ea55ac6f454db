// Reads a capture while it is being written.
//
// Rings are emptied in no order, so a kernel's record can be in the file before the fact that names it. But
// between two anchors the collector empties every ring. So a record that two anchors follow has all its facts,
// and the very times that a later reader will give it.
import type { Identity } from '../../model/trace';
import type { LaunchBlock } from '../metadata';
import { AgentFacts } from './agent-facts';
import { type Block, CaptureFile } from './capture-file';
import { Clock } from './clock';
import { type Followed, FollowedProcess } from './followed-process';
import { BlockType, FILE_HEADER_BYTES, MAX_PAYLOAD_BYTES } from './layout';
import { OperationTable } from './operation-table';

/** Checked records of one thread, which are still to be decoded. */
interface Held {
  readonly process: FollowedProcess;
  readonly thread: number;
  readonly offset: number;
  readonly bytes: number;
}

export class CaptureFollower {
  private readonly file: CaptureFile;
  private readonly launcher: Identity;
  private readonly operations: OperationTable;
  private readonly clock = new Clock();
  private readonly processes = new Map<number, FollowedProcess>();
  private readonly buffer = Buffer.allocUnsafeSlow(MAX_PAYLOAD_BYTES);
  private position = FILE_HEADER_BYTES;
  /** What came before the last anchor, and what since. */
  private earlier: Held[] = [];
  private latest: Held[] = [];

  constructor(path: string, { launcher, operations }: LaunchBlock) {
    this.file = new CaptureFile(path);
    this.launcher = launcher;
    this.operations = new OperationTable(operations);
  }

  /** What is new, with each thread's records in the order of their writing. `isWhole` if no more will come. */
  *advance(isWhole: boolean): Generator<Followed> {
    this.file.refresh();
    for (const block of this.file.blocks(this.position)) {
      this.position = block.offset + Math.ceil(block.payload.length / 8) * 8;
      if (block.type === BlockType.Records && block.process > 0) this.hold(block);
      if (block.type === BlockType.Anchor) {
        this.clock.addAnchor(block.payload);
        yield* this.release();
      }
    }
    while (isWhole && this.earlier.length + this.latest.length > 0) yield* this.release();
  }

  close(): void {
    this.file.close();
  }

  private hold({ process: key, pid, thread, offset, payload }: Block): void {
    const process =
      this.processes.get(key) ?? new FollowedProcess({ ...this.launcher, pid }, this.operations, this.clock);
    this.processes.set(key, process);
    this.latest.push({ process, thread, offset, bytes: process.readFacts(payload) });
  }

  private *release(): Generator<Followed> {
    const due = this.earlier;
    [this.earlier, this.latest] = [this.latest, []];
    for (const { process, thread, offset, bytes } of due) {
      process.catchUp(() =>
        AgentFacts.machineOf([...this.processes.values()].map(({ facts }) => facts.agents)),
      );
      const records = this.buffer.subarray(0, bytes);
      this.file.readInto(records, offset);
      yield* process.decode(records, thread);
    }
  }
}
