/** A process whose exchanges help to align its clock. */
export interface Witness {
  readonly clock: number;
  /** What to add to its times to get those of its clock. */
  readonly sinceNs: number;
  readonly rank?: number;
  /**
   * Which of the rank's programs it is, from 0. A rank may run several in turn, and each numbers its exchanges anew.
   */
  readonly program: number;
  /** Whether it has every record from its start on, so that counting them gives their numbers. */
  readonly isWhole: boolean;
}
