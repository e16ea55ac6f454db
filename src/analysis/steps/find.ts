import type { Process } from '../../model/trace';
import type { Phase, StepChoice } from './steps';

/** The phases of a process, the main one first. Empty if it has no steps. */
export function findSteps(_process: Process, _choice: StepChoice, _tmpFolder: string): Phase[] {
  return [];
}
