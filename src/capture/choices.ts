/** The part of a run that the user cares about. */
export interface Choices {
  readonly apiInclude?: string;
  readonly apiExclude?: string;
}
