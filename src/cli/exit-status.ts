/** Our own statuses. Whenever the program ran and failed, we end as it did instead. */
export enum ExitStatus {
  Success = 0,
  /** Something other than the command line stopped us before the program ran. */
  Failure = 1,
  Usage = 2,
  /** The program succeeded, but its results could not be written. */
  Unwritten = 3,
}
