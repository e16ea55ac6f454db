// Finds which agent's memory an address was in at a given time, from a process's allocations and its loaded code.
import { isFree } from '../../model/operation';
import type { Process } from '../../model/trace';
import { Sorter } from '../../store/sorter';

/** These mark a free and a question, in place of an agent. */
const FREE = -1;
const QUESTION = -2;

interface Region {
  readonly address: number;
  readonly bytes: number;
  readonly agent: number;
}

/** Addresses are used again, so the questions are answered together, in the order of time. */
export class Owners {
  private readonly events: Sorter<'time' | 'address' | 'detail' | 'agent'>;
  /** Virtual memory is recorded by handle, so its addresses have no owner here. */
  hasVirtualMemory = false;

  constructor(process: Process, tmpFolder: string) {
    const { operations } = process;
    this.events = new Sorter(
      { by: ['time', { descending: 'address' }, 'detail'], keep: ['agent'] },
      tmpFolder,
    );
    for (const { agent, loadBase, loadBytes, loadedNs, unloadedNs } of process.codeObjects.values()) {
      if (!(agent >= 0 && loadBase > 0)) continue;
      this.add(loadedNs || 0, loadBase, loadBytes, agent);
      if (unloadedNs) this.add(unloadedNs, loadBase, 0, FREE);
    }
    const [frees, isVirtual] = [operations.map(isFree), operations.map(({ name }) => /_VMEM_/.test(name))];
    for (const batch of process.read('memory', ['MEMORY_ALLOCATION'])) {
      const { length, operation, start, end, address, size, agent } = batch;
      for (let row = 0; row < length; row++) {
        if (isVirtual[operation[row]]) this.hasVirtualMemory = true;
        else if (!(address[row] > 0)) continue;
        else if (frees[operation[row]]) this.add(start[row], address[row], 0, FREE);
        else if (agent[row] >= 0 && size[row] > 0) this.add(end[row], address[row], size[row], agent[row]);
      }
    }
  }

  ask(question: number, time: number, address: number): void {
    this.add(time, address, question, QUESTION);
  }

  /** `owner` is an index into `Process.agents`, or NaN. */
  answer(take: (question: number, owner: number) => void): void {
    const held: Region[] = [];
    for (const { length, address: addresses, detail, agent } of this.events.sorted()) {
      for (let row = 0; row < length; row++) {
        const address = addresses[row];
        const after = firstAbove(held, address);
        const region: Region | undefined = held[after - 1];
        if (agent[row] === QUESTION) {
          take(detail[row], region && address - region.address < region.bytes ? region.agent : Number.NaN);
          continue;
        }
        const replaced = Number(region?.address === address);
        const added = agent[row] === FREE ? [] : [{ address, bytes: detail[row], agent: agent[row] }];
        held.splice(after - replaced, replaced, ...added);
      }
    }
  }

  /** `detail` is the bytes of an allocation, or the number of a question. */
  private add(time: number, address: number, detail: number, agent: number): void {
    const row = this.events.addRow();
    const { columns } = this.events;
    columns.time[row] = time;
    columns.address[row] = address;
    columns.detail[row] = detail;
    columns.agent[row] = agent;
  }
}

function firstAbove(regions: readonly Region[], address: number): number {
  let [low, high] = [0, regions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (regions[middle].address > address) high = middle;
    else low = middle + 1;
  }
  return low;
}
