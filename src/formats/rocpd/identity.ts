import { createHash } from 'node:crypto';
import type { Process, System, Trace } from '../../model/trace';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/**
 * A version 7 UUID whose time is the process's start, in milliseconds since boot. Its other bits come from
 * the trace and not from chance, so that the same input gives the same file. `place` is the process's in that file.
 */
export function guidOf({ system, launchedAt }: Trace, process: Process, place = 0): string {
  const startNs = process.originNs + BigInt(process.startNs);
  const bytes = digest(
    [system.machineId, process.hostname, process.pid, startNs, launchedAt.getTime(), place].join(),
  );
  bytes.writeUIntBE(Number(startNs / 1_000_000n), 0, 6);
  bytes[6] = 0x70 | (bytes[6] & 0x0f);
  bytes[8] = 0x80 | (bytes[8] & 0x3f);
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** The machine's row in `rocpd_info_node`. The nodes of a cluster often boot one image, with one machine id. */
export function nodeOf(
  { machineId }: System,
  { hostname }: Process,
): { readonly id: number; readonly hash: bigint } {
  const hash = digest(`${machineId} ${hostname}`).readBigUInt64BE() >> 1n;
  return { id: Number(hash % 0xffff_ffffn), hash };
}
