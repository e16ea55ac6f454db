// What the findings rest on, for each process: its slow steps, its habits, and the causes of its GPUs' idle time.
import { causesOf, type Doings, type Habits, habitsOf, type IdleCauses } from './idle-causes';
import { type SlowStep, type Stepping, slowStepsOf } from './slow-steps';

export interface Diagnosis {
  readonly slowSteps: readonly SlowStep[];
  readonly habits: Habits;
  /** One for each GPU that the process ended a gap of. */
  readonly causes: readonly IdleCauses[];
}

export function diagnosed<Process extends Doings & Stepping>(
  processes: readonly Process[],
): (Process & Diagnosis)[] {
  const allSteps = processes.reduce((sum, { phases }) => sum + (phases[0]?.starts.length ?? 0), 0);
  return processes.map((process) => {
    const slowSteps = slowStepsOf(process, allSteps);
    const habits = habitsOf(process);
    const causes = process.idleness.map((idleness) => causesOf(idleness, habits, slowSteps));
    return { ...process, slowSteps, habits, causes };
  });
}
