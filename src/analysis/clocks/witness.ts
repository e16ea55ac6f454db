/** A process whose exchanges tell of its clock. */
export interface Witness {
  readonly clock: number;
  /** Turns its times into those of its clock. */
  readonly sinceNs: number;
  readonly rank?: number;
  /** From 0, for a rank that runs several programs in turn. Each numbers its exchanges anew. */
  readonly program: number;
  /** Whether it has every record from its start on, so that counting them gives their numbers. */
  readonly isWhole: boolean;
}
