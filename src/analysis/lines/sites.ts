// The user's own line in each call stack, and what is at stake on each line.
import { basename } from 'node:path';
import { memoized } from '../../base/memoized';
import { authorOf, ownFrame } from '../../model/stacks/own-code';
import type { Frame, Stacks } from '../../model/stacks/stacks';

/** A line of source or, where lines are unknown, a function. What is not known is null. */
export interface Line {
  readonly function: string | null;
  readonly file: string | null;
  readonly line: number | null;
  /** The program or library. Null for Python. */
  readonly binary: string | null;
}

export function lineOf({ function: name, file, line, binary, address = 0 }: Frame): Line {
  const hasLine = file !== '' && line > 0;
  return {
    function: name || (hasLine ? null : `0x${address.toString(16)}`),
    file: file || null,
    line: hasLine ? line : null,
    binary: binary?.path ?? null,
  };
}

/**
 * A line together with its caller. Programs wrap their launches and waits, and then only the caller tells which is
 * meant.
 */
export class Site {
  constructor(
    readonly line: Line,
    readonly caller?: Line,
  ) {}
}

/** Gives each line and site one object, whichever thread or rank has it. */
export class Sites {
  private readonly lines = new Map<string, Line>();
  private readonly siteOf = memoized((line: Line) => memoized((caller?: Line) => new Site(line, caller)));

  of(frames: readonly Frame[]): Site | undefined {
    const own = ownFrame(frames);
    if (!own) return undefined;
    const outer = frames.slice(0, frames.lastIndexOf(own));
    const caller = ownFrame(outer.slice(outer.findLastIndex(({ kind }) => kind === 'graph') + 1));
    const tells = caller && authorOf(caller) === authorOf(own) && (caller.function || caller.file);
    return this.like({ line: lineOf(own), caller: tells ? lineOf(caller) : undefined });
  }

  like({ line, caller }: Site): Site {
    return this.siteOf(this.shared(line))(caller && this.shared(caller));
  }

  private shared(it: Line): Line {
    const key = it.line ? `${it.line} ${it.file}` : `${basename(it.binary ?? it.file ?? '')}/${it.function}`;
    const known = this.lines.get(key) ?? it;
    this.lines.set(key, known);
    return known;
  }
}

/** The sites of one process's stacks. */
export class ProcessSites {
  /** By stack; null for one without a site. */
  private readonly known: (Site | null | undefined)[];

  constructor(
    private readonly stacks: Stacks,
    private readonly sites: Sites,
  ) {
    this.known = new Array(stacks.length).fill(undefined);
  }

  at(stack: number): Site | undefined {
    if (!(stack > 0)) return undefined;
    const index = stack | 0;
    if (this.known[index] === undefined) this.known[index] = this.sites.of(this.stacks.at(index)) ?? null;
    return this.known[index] ?? undefined;
  }
}

/** Some time, bytes or count, by the sites that are to blame for it. */
export class Stakes extends Map<Site, number> {
  add(site: Site | undefined, amount: number): void {
    if (site) this.set(site, (this.get(site) ?? 0) + amount);
  }

  /** A copy with only the sites that `other` has too. */
  within(other: Stakes): Stakes {
    return new Stakes([...this].filter(([site]) => other.has(site)));
  }

  merge(other: Stakes | undefined, factor = 1): this {
    for (const [site, amount] of other ?? []) this.add(site, factor * amount);
    return this;
  }
}
