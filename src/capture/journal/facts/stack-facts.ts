import { Memo } from '../../../base/memo';
import { CUT_FRAME, type Frame, GRAPH_FRAME, type Stacks } from '../../../model/stacks/stacks';
import type { BlockFile } from '../../../store/blocks';
import type { LoadedBinary } from '../../symbols/binary';
import { symbolsOf, type Wanted } from '../../symbols/known';
import { symbolNotes } from '../../symbols/notes';
import { FrameKind, StackNote, TWO_32 } from '../layout';
import { maxLostIds } from './code-facts';
import type { Fact } from './facts';

/** A frame's word: a `FrameKind` or a binary's id, and what stands below that. */
interface Site {
  readonly kind: number;
  readonly low: number;
}

const TRACER_NOTES: Record<StackNote, (subject: string) => string> = {
  [StackNote.UnknownPython]: (build) =>
    `call stacks have no Python frames, since this build of Python is not known: ${build}. Use a standard build of CPython 3.9 to 3.14.`,
};

/** What a process's facts say of its call stacks. They come in any order, and symbols are found at the first use. */
export class StackFacts implements Stacks {
  private readonly binaries = new Map<number, LoadedBinary>();
  private readonly pythonLines = new Map<number, Frame>();
  private readonly tracerNotes = new Set<string>();
  private readonly sites = new Memo<Site>((low, high) => ({
    kind: high >>> 16,
    low: (high & 0xffff) * TWO_32 + low,
  }));
  private readonly framesOfSites: (readonly Frame[] | undefined)[] = [];
  /** By stack: where the indexes of its sites wait in `file`, and how many they are. */
  private readonly offsets: number[] = [];
  private readonly depths: number[] = [0];

  /** `findSymbols` looks up the addresses of all the journal's processes at once. */
  constructor(
    private readonly file: BlockFile,
    private readonly findSymbols: () => void,
  ) {}

  get length(): number {
    return this.depths.length;
  }

  get isEmpty(): boolean {
    return this.length === 1 && this.tracerNotes.size === 0;
  }

  get notes(): string[] {
    for (const site of this.sites.values.keys()) this.framesOf(site);
    return [...this.tracerNotes, ...symbolNotes([...this.binaries.values()])];
  }

  at(index: number): Frame[] {
    const sites = new Uint32Array(this.depths[index] ?? 0);
    if (sites.length > 0) this.file.scratch.read(sites, this.offsets[index]);
    const frames: Frame[] = [];
    for (const site of sites) for (const frame of this.framesOf(site)) frames.push(frame);
    return frames;
  }

  addBinary(fact: Fact): void {
    const [bytes, modifiedNs] = [`${fact.number(1)}`, `${fact.exact(2)}`];
    this.binaries.set(fact.number(0), { path: fact.text(0), buildId: fact.text(1), bytes, modifiedNs });
  }

  addPythonLine(fact: Fact): void {
    const frame: Frame = { kind: 'python', function: fact.text(0), file: fact.text(1), line: fact.number(1) };
    this.pythonLines.set(fact.number(0), frame);
  }

  addStack(fact: Fact): boolean {
    const { cells } = fact;
    const id = fact.number(0);
    if (id === 0 || id > maxLostIds(true)) return false;
    const sites = new Uint32Array(cells.length / 2 - 1);
    for (let frame = 0; frame < sites.length; frame++)
      sites[frame] = this.sites.indexOf(cells[2 * frame + 2], cells[2 * frame + 3]);
    this.offsets[id] = this.file.scratch.write(sites);
    this.depths[id] = sites.length;
    return true;
  }

  addNote(fact: Fact): void {
    const note = TRACER_NOTES[fact.number(0) as StackNote];
    if (note) this.tracerNotes.add(note(fact.text(0)));
  }

  /** The addresses that its stacks have in each binary. */
  wanted(): Wanted['binaries'] {
    const byId = new Map(
      [...this.binaries].map(([id, binary]) => [id, { binary, addresses: [] as number[] }]),
    );
    for (const { kind, low } of this.sites.values) byId.get(kind)?.addresses.push(low);
    return [...byId.values()];
  }

  private framesOf(site: number): readonly Frame[] {
    // An array with large gaps would become a slow dictionary.
    while (this.framesOfSites.length <= site) this.framesOfSites.push(undefined);
    this.framesOfSites[site] ??= this.lookUp(this.sites.values[site]);
    return this.framesOfSites[site];
  }

  private lookUp({ kind, low }: Site): readonly Frame[] {
    if (kind === FrameKind.Cut) return [CUT_FRAME];
    if (kind === FrameKind.Graph) return [GRAPH_FRAME];
    if (kind === FrameKind.Python) return [this.pythonLines.get(low) ?? CUT_FRAME];
    const binary = this.binaries.get(kind);
    if (binary && !symbolsOf(binary).byAddress.has(low)) this.findSymbols();
    const frames = binary && symbolsOf(binary).byAddress.get(low);
    return frames ?? [{ kind: 'native', function: '', file: '', line: 0, address: low }];
  }
}
