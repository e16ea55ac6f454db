/** What the program called things, through `roctxName*`. The last name that each was given counts. */
export interface GivenNames {
  /** By thread id, by index into `Process.agents`, and by stream id. */
  readonly threads: ReadonlyMap<number, string>;
  readonly agents: ReadonlyMap<number, string>;
  readonly streams: ReadonlyMap<number, string>;
}

/** A track's title, with the given name behind it if there is one. */
export function titled(title: string, given: string | undefined): string {
  return given ? `${title.trimEnd()}: ${given}` : title;
}
