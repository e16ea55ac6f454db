import {
  type Code,
  type CodeObject,
  type HostFunction,
  type Kernel,
  NO_CODE,
  SYMBOL_SUFFIX,
} from '../../../model/code';
import type { Clock } from '../clock';
import type { Fact } from './facts';
import { type RegisterWords, registersOf } from './registers';

type LoadedObject = Omit<CodeObject, 'agent' | 'loadedNs'> & {
  node: number;
  target: string;
  stamp: Uint32Array;
};
type LoadedKernel = Omit<Kernel, 'sgprs' | 'vgprs' | 'accumVgprs'>;

/**
 * Ids count from 1, and the JSON has an entry for each up to the last, so one far ahead of the rest is refused.
 * A flight recorder drops the kernels that its records do not use, which leaves far larger gaps.
 */
export const maxLostIds = (isPartial: boolean): number => (isPartial ? 1 << 24 : 1 << 15);

/** What a process's facts say of its GPU code. Those of different threads come in any order. */
export class CodeFacts {
  private readonly objects = new Map<number, LoadedObject>();
  private readonly unloads = new Map<number, Uint32Array>();
  private readonly kernels = new Map<number, [LoadedKernel, RegisterWords]>();
  /** By the kernel's symbol, which is all that links the two. */
  private readonly stubs = new Map<string, Omit<HostFunction, 'kernel'>>();
  /** Kept until the next fact, since the packer asks for each stretch and there can be 100,000 kernels. */
  private tables?: Pick<Code, 'kernels' | 'hostFunctions'>;

  addObject(fact: Fact, isPartial: boolean): boolean {
    if (fact.number(0) > this.objects.size + maxLostIds(isPartial)) return false;
    this.tables = undefined;
    this.objects.set(fact.number(0), {
      stamp: fact.stamp(1),
      node: fact.number(2),
      loadBase: fact.number(3),
      loadBytes: fact.number(4),
      loadDelta: fact.signed(5),
      storage: storageIn(fact),
      uri: fact.text(0),
      target: fact.text(1),
    });
    return true;
  }

  addUnload(fact: Fact): void {
    this.unloads.set(fact.number(0), fact.stamp(1));
  }

  addKernel(fact: Fact, isPartial: boolean): boolean {
    if (fact.number(0) > this.kernels.size + maxLostIds(isPartial)) return false;
    const kernel = {
      symbol: fact.text(0),
      codeObject: fact.number(1),
      kernelObject: fact.number(2),
      kernargBytes: fact.number(3),
      kernargAlignment: fact.number(4),
      groupBytes: fact.number(5),
      privateBytes: fact.number(6),
      entryOffset: fact.signed(7),
    };
    const words = { rsrc1: fact.number(8), rsrc3: fact.number(9), properties: fact.number(10) };
    this.tables = undefined;
    this.kernels.set(fact.number(0), [kernel, words]);
    return true;
  }

  addHostFunction(fact: Fact): void {
    const symbol = fact.text(0);
    const stub = { symbol, address: fact.number(0), module: fact.number(1), threadLimit: fact.cells[4] ?? 0 };
    this.tables = undefined;
    this.stubs.set(symbol + SYMBOL_SUFFIX, stub);
  }

  finish(clock: Clock, agentOfNode: ReadonlyMap<number, number>): Code {
    const codeObjects = new Map<number, CodeObject>();
    for (const [id, { node, target: _, stamp, ...object }] of ascending(this.objects)) {
      const unload = this.unloads.get(id);
      codeObjects.set(id, {
        ...object,
        agent: agentOfNode.get(node) ?? Number.NaN,
        loadedNs: clock.timeAt(stamp, 0),
        unloadedNs: unload && clock.timeAt(unload, 0),
      });
    }
    this.tables ??= this.kernelTables();
    return { ...NO_CODE, codeObjects, ...this.tables };
  }

  private kernelTables(): Pick<Code, 'kernels' | 'hostFunctions'> {
    const kernels = new Map<number, Kernel>();
    const hostFunctions = new Map<number, HostFunction>();
    for (const [id, [kernel, words]] of ascending(this.kernels)) {
      const target = this.objects.get(kernel.codeObject)?.target ?? '';
      kernels.set(id, Object.assign(kernel, registersOf(target, words)));
      const stub = this.stubs.get(kernel.symbol);
      if (stub) hostFunctions.set(hostFunctions.size + 1, { kernel: id, ...stub });
    }
    return { kernels, hostFunctions };
  }
}

function storageIn(fact: Fact): CodeObject['storage'] {
  if (fact.number(6) === 1) return { type: 'file', descriptor: fact.number(7) };
  return fact.number(6) === 2
    ? { type: 'memory', base: fact.number(8), bytes: fact.number(9) }
    : { type: 'none' };
}

function ascending<T>(byId: ReadonlyMap<number, T>): [number, T][] {
  return [...byId].sort((a, b) => a[0] - b[0]);
}
