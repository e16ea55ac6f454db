import { existsSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { UserError } from '../../base/errors';
import { loaderOf, locate, whyNotRunnable, whyNotTraceable } from '../../record/launch/program';
import { type Finding, fault, good } from './finding';
import { type Candidate, runtimesOf } from './search';

/** Reads a program or library. It is not run. */
export function examineProgram(
  program: string,
  environment: NodeJS.ProcessEnv,
): { own: Candidate[]; findings: Finding[] } {
  const path = locate(program) ?? (existsSync(program) ? `./${program}` : undefined);
  if (!path || !statSync(path).isFile())
    throw new UserError(whyNotRunnable(program, constants.errno.ENOEXEC));
  const obstacle = /\.so\b[^/]*$/.test(path) ? undefined : whyNotTraceable(path);
  if (obstacle) return { own: [], findings: [fault(obstacle)] };
  const { own, missing } = runtimesOf(path, environment);
  const findings = missing.map((library) =>
    fault(`${path} needs ${library}, which the loader does not find. Add its folder to LD_LIBRARY_PATH.`),
  );
  if (own.length + missing.length === 0)
    findings.push(good(`${path} is linked to no runtime. It may load one of those below.`));
  return { own: own.map((runtime) => ({ ...runtime, loader: loaderOf(path) })), findings };
}
