// What the tracer makes of one runtime, as lines of the doctor's report.
import { realpathSync } from 'node:fs';
import { normalize } from 'node:path';
import { counted } from '../../base/text/text';
import { Hooking } from '../../capture/journal/layout';
import { libraryProblem } from '../../capture/journal/problems';
import { edited } from '../../record/launch/environment';
import { type Probed, probe } from './probe';
import type { Candidate, RuntimeName } from './search';

/** One line of the doctor's report. The text of a fault says what to do about it. */
export interface Diagnosis {
  readonly ok: boolean;
  readonly text: string;
}

export const good = (text: string): Diagnosis => ({ ok: true, text });
export const fault = (text: string): Diagnosis => ({ ok: false, text });

const WAYS: Partial<Record<Hooking, string>> = {
  [Hooking.Handshake]: 'is hooked through the tables that it hands over',
  [Hooking.Scan]: 'is hooked through its dispatch tables, found by a scan',
  [Hooking.Callback]: 'is hooked through its tracer callback',
};

export interface Examined extends Candidate {
  /** Of the runtime, and of the HSA that it loads. */
  readonly diagnoses: readonly Diagnosis[];
  /** The real paths of the runtime and of that HSA. */
  readonly files: readonly string[];
}

/** From glibc 2.41 on, a library that asks for an executable stack gets it at a program's start, or else with this. */
const EXECUTABLE_STACK = { how: 'append', name: 'GLIBC_TUNABLES', value: 'glibc.rtld.execstack=2' } as const;

export function examine(candidate: Candidate, environment: NodeJS.ProcessEnv): Examined {
  const { name, path, loader } = candidate;
  // The probe loads late what a program that is linked to it has from its start.
  const probed = probe(path, edited(environment, loader ? [EXECUTABLE_STACK] : []), loader);
  const { loadError, hsaPath, finished } = probed.said;
  const files = [path, hsaPath ?? path].map((file) => realpathSync(file));
  if (loadError) {
    const cure = loadError.includes('executable stack')
      ? `A program that is linked to it still works. For one that loads it later, such as Python, set ${EXECUTABLE_STACK.name}=${EXECUTABLE_STACK.value}.`
      : 'Add what it needs to LD_LIBRARY_PATH, or reinstall it.';
    const text = `${name} (${path}) cannot be loaded: ${loadError}. ${cure}`;
    return { ...candidate, files, diagnoses: [fault(text)] };
  }
  const diagnoses = [hookingOf(name, path, probed)];
  if (name === 'HIP' && hsaPath) diagnoses.push(hookingOf('HSA', normalize(hsaPath), probed));
  if (!finished)
    diagnoses.push(
      fault(
        `${name} did not finish starting (${probed.ending}). Check that it supports this GPU and driver.`,
      ),
    );
  else if (probed.said.hsaStatus === '0') diagnoses.push(gpusOf(Number(probed.said.gpus)));
  return { ...candidate, files, diagnoses };
}

function hookingOf(name: RuntimeName, path: string, { said, libraries }: Probed): Diagnosis {
  const subject = `${name} ${versionOf(path, name === 'HIP' ? said.hipVersion : undefined)} (${path})`;
  const library = libraries.find((reported) => reported.name === name);
  if (library) {
    const problem = libraryProblem(library);
    return problem ? fault(`${subject} ${problem}`) : good(`${subject} ${WAYS[library.hooking]}`);
  }
  if (name === 'roctx') return good(`${subject} is traced only for callers that are linked to it`);
  if (name === 'HIP') return fault(`${subject} offered the tracer no way in. Use rocprofv3 for it.`);
  if (said.hsaStatus !== '0')
    return fault(`${subject} does not start. Check the driver, and that rocminfo lists a GPU.`);
  return fault(
    `${subject} did not load the tracer. Use ROCm 5.4 or later, and unset any HSA_TOOLS_* variable that turns tools off.`,
  );
}

/** HIP's own number if it gave one, else that in the file's name. */
function versionOf(path: string, hipVersion?: string): string {
  const number = Number(hipVersion);
  if (number >= 1e7)
    return [Math.floor(number / 1e7), Math.floor(number / 1e5) % 100, number % 1e5].join('.');
  return /\.so\.(\d+\.[.\d]+)[^/]*$/.exec(realpathSync(path))?.[1] ?? 'of unknown version';
}

function gpusOf(count: number): Diagnosis {
  if (count > 0) return good(`HSA sees ${counted(count, 'GPU')}`);
  return fault('HSA sees no GPU. Check ROCR_VISIBLE_DEVICES, and your access to /dev/dri/renderD*.');
}
