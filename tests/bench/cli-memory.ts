import { readFileSync } from 'node:fs';

const POLL_MS = 5;

/** Empty once the process has gone. */
function procFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** The command is a stub. Node and the program are both its children, so `getrusage` would mix them up. */
export function cliOf(stub: number | undefined): string | undefined {
  const children = procFile(`${stub}/task/${stub}/children`).match(/\d+/g) ?? [];
  return children.find((pid) => procFile(`${pid}/cmdline`).includes('rocprof-ts.cjs'));
}

function nodePeakMib(stub: number | undefined): number {
  return Number(procFile(`${cliOf(stub)}/status`).match(/VmHWM:\s*(\d+)/)?.[1] ?? 0) / 1024;
}

/** The peak resident memory of the CLI's Node process, once the command has ended. */
export async function cliPeakMib(stub: Promise<unknown> & { pid?: number }): Promise<number> {
  let peak = 0;
  const polling = setInterval(() => {
    peak = Math.max(peak, nodePeakMib(stub.pid));
  }, POLL_MS);
  await stub.finally(() => clearInterval(polling));
  if (peak === 0) throw new Error("The CLI's Node process was not found in /proc.");
  return peak;
}
