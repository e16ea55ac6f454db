import { Memo } from '../../base/memo';
import { memoized } from '../../base/memoized';
import type { Process } from '../../model/trace';
import type { RocpdDatabase } from './database';

/** The columns that tie a row to its machine and process. */
export type Owner = { readonly nid: number; readonly pid: number };

/** The id of the row that stands for an unknown agent, code object or kernel where a column may not be NULL. */
const UNKNOWN = -1;

const REMEMBERED_STRINGS = 8192;

type Lookup<Key> = (key: Key) => number;

/** Gives the ids that records refer to, and adds a row at its first use, so that no foreign key dangles. */
export class References {
  readonly string: Lookup<string>;
  /** NaN stays NaN. */
  readonly thread: Lookup<number>;
  /** An unknown queue or stream is the default one. */
  readonly queue: Lookup<number>;
  readonly stream: Lookup<number>;
  /** These three are for columns that may not be NULL. */
  readonly requiredAgent: Lookup<number>;
  readonly codeObject: Lookup<number>;
  readonly kernel: Lookup<number>;

  constructor(
    private readonly database: RocpdDatabase,
    private readonly process: Process,
    private readonly owner: Owner,
  ) {
    this.string = stringIds(database);
    this.string('');
    const nameOf = (tid: number): { name?: string } => {
      const name = process.givenNames?.threads.get(tid);
      return name ? { name } : {};
    };
    this.thread = byId((tid) =>
      Number.isNaN(tid)
        ? tid
        : database.add('info_thread', { id: tid, ...owner, ppid: process.parentPid, tid, ...nameOf(tid) }),
    );
    this.queue = this.handles('info_queue', 'Queue');
    this.stream = this.handles('info_stream', 'Stream', process.givenNames?.streams);

    const unknownAgent = memoized((id: number) => database.add('info_agent', { id, ...owner }));
    this.requiredAgent = (index) => process.agents[index]?.nodeId ?? unknownAgent(UNKNOWN);
    this.codeObject = orBareRow(process.codeObjects, (id) =>
      database.add('info_code_object', { id, ...owner }),
    );
    this.kernel = orBareRow(process.kernels, (id) =>
      database.add('info_kernel_symbol', { id, ...owner, code_object_id: this.codeObject(UNKNOWN) }),
    );
  }

  agent(index: number): number {
    return this.process.agents[index]?.nodeId ?? Number.NaN;
  }

  private handles(table: string, noun: string, given?: ReadonlyMap<number, string>): Lookup<number> {
    const add = (id: number, name: string): number =>
      this.database.add(table, { id, ...this.owner, name: given?.get(id) || name });
    add(0, `Default ${noun}`);
    let count = 0;
    return byId((id) => (id ? add(id, `${noun} ${count++}`) : 0));
  }
}

/** For what every record asks for, and mostly with the id of the one before. */
function byId(add: Lookup<number>): Lookup<number> {
  const memo = new Memo(add);
  return (id) => memo.get(id);
}

/** With `--kernel-rename` each kernel can bring a new string, so only the recent ones are remembered here. */
function stringIds(database: RocpdDatabase): Lookup<string> {
  const recent = new Map<string, number>();
  return (string) => {
    let id = recent.get(string);
    if (id === undefined) {
      id = database.idOf('string', { string }) ?? database.add('string', { string });
      if (recent.size === REMEMBERED_STRINGS) recent.clear();
      recent.set(string, id);
    }
    return id;
  };
}

/** An id that the trace does not describe gets a row that has nothing else. */
function orBareRow(described: ReadonlyMap<number, unknown>, add: Lookup<number>): Lookup<number> {
  const bare = memoized(add);
  return (id) => (described.has(id) ? id : bare(Number.isNaN(id) ? UNKNOWN : id));
}
