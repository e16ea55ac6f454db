// `run.steps` in the metadata of a file that was cut to some steps.
import { type KeptSteps, STEP_TIMES, stepTimes } from '../../model/kept-steps';
import type { Process } from '../../model/trace';
import type { JsonObject } from './json-text';
import { bigintIn, type Loose, listIn, numberIn, safeIntegerIn, textIn } from './loose';

/** `times` has a row for each step, in nanoseconds after `origin_ns`. */
export function stepsObject(steps: KeptSteps, { originNs }: Process): JsonObject {
  return {
    skipped: steps.skipped,
    range: steps.range,
    chosen: steps.choice ?? null,
    warm_up: steps.warmUp,
    origin_ns: originNs,
    times: Array.from(steps.starts, (_, step) => STEP_TIMES.map((name) => steps[name][step])),
  };
}

export function stepsIn(object: Loose, { originNs }: Process): KeptSteps | undefined {
  const [origin, rows] = [bigintIn(object?.origin_ns), listIn(object?.times)];
  const [skipped, warmUp] = [numberIn(object?.skipped), numberIn(object?.warm_up)];
  if (origin === undefined || !(skipped >= 0 && warmUp >= 0 && warmUp < Math.max(1, rows.length)))
    return undefined;
  const shiftNs = Number(origin - originNs);
  const times = stepTimes((name) =>
    Float64Array.from(rows, (row) => safeIntegerIn(row?.[STEP_TIMES.indexOf(name)]) + shiftNs),
  );
  if (!STEP_TIMES.every((name) => times[name].every(Number.isFinite))) return undefined;
  return {
    ...times,
    skipped,
    warmUp,
    range: textIn(object?.range) || null,
    choice: textIn(object?.chosen) || undefined,
  };
}
