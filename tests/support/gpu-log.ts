// The virtual GPU's log of what it really did. tests/virtual-gpu/README.md explains the fields.
import { readFileSync } from 'node:fs';

interface Execution {
  pid: number;
  gpu: number;
  queue: number;
  start: bigint;
  end: bigint;
  bytes: number;
  /** The timestamps that VGPU_OMIT_STAMP_PERCENT kept from the signal. */
  omitted?: 'start' | 'end' | 'both';
}

export interface GpuDispatch extends Execution {
  op: 'dispatch';
  name: string;
  kernel_object: number;
  grid: [number, number, number];
  workgroup: [number, number, number];
  private_segment: number;
  group_segment: number;
  hsa_queue: number;
  packet: number;
}

export interface GpuTransfer extends Execution {
  op: 'copy' | 'fill';
  src: number;
  dst: number;
}

export type GpuOperation = GpuDispatch | GpuTransfer;

export function readGpuLog(path: string): GpuOperation[] {
  const lines = readFileSync(path, 'utf8').split('\n').filter(Boolean);
  // The times are quoted first, because JSON.parse would round them.
  return lines.map((line) =>
    JSON.parse(line.replace(/"(start|end)":(\d+)/g, '"$1":"$2"'), (key, value) =>
      key === 'start' || key === 'end' ? BigInt(value) : value,
    ),
  );
}
