import { readFileSync } from 'node:fs';

export function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

interface ProcessStatus {
  readonly parentPid: number;
  readonly groupId: number;
  readonly sessionId: number;
  /** Whether its main thread waits for a disk or an event, and so not for a core. */
  readonly isAsleep: boolean;
  readonly cpuMs: number;
}

const MS_PER_TICK = 10;

/** All zero if there is no such process. */
export function processStatus(pid: number): ProcessStatus {
  const line = readOrEmpty(`/proc/${pid}/stat`);
  // The name in parentheses is field 2 of proc_pid_stat(5), and can hold anything.
  const fields = line.slice(line.lastIndexOf(')')).split(' ');
  const field = (number: number): number => Number(fields[number - 2] ?? 0);
  return {
    parentPid: field(4),
    groupId: field(5),
    sessionId: field(6),
    isAsleep: ['S', 'D'].includes(fields[1]),
    cpuMs: (field(14) + field(15)) * MS_PER_TICK,
  };
}

/** The id of this boot, and the seconds and nanoseconds by which a time namespace moves `CLOCK_BOOTTIME`. */
export function clockId(): string | undefined {
  const boot = readOrEmpty('/proc/sys/kernel/random/boot_id').trim();
  const [, seconds = 0, ns = 0] =
    /^boottime +(\S+) +(\S+)/m.exec(readOrEmpty('/proc/self/timens_offsets')) ?? [];
  return boot ? `${boot} ${seconds} ${ns}` : undefined;
}
