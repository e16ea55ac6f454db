// Legacy rocprof's records. Its database has them as rows, and its timeline has the same columns as `args`.
import type { Domain, Operation } from '../../model/operation';
import { numberIn, textIn, timestampIn } from '../rocprofv3/loose';
import type { Printed } from '../rocprofv3/read-arguments';
import type { RecordType } from './builder';
import { directionIn, type NamedProcess, type Span } from './named-records';

export type LegacyRow = Readonly<Record<string, unknown>>;

/** rocprof makes up a call of this name for each dispatch that it times. */
export const DISPATCH_CALL = 'hsa_dispatch';
/** With both HIP and HSA traced, each lists the kernels. HIP's list has their calls, but may lack some. */
export const LISTED_TWICE = 'kernels that are listed twice';
export const BARRIER = /^"?(<barrier packet>|(hcCommand)?Marker(:\d+)*)"?$/;
/** Old releases list these among the kernels. */
export const COPY_OP = /^(hcMemcpy|Copy(Host|Device|Buffer|Image)|Fill(Buffer|Image))\w*(:\d+)*$/;

export function typeOfCall(process: NamedProcess, domain: Domain, name: string): RecordType | undefined {
  if (domain === 'HIP_API' || domain === 'CUDA_API') return process.runtimeCall(name);
  const { builder } = process;
  const id = builder.operations.named(name, domain);
  return id === undefined ? id : builder.typeOf(id);
}

export function addLegacyCall(process: NamedProcess, span: Span, type: RecordType, row: LegacyRow): void {
  process.addCall(span, type, type.readArguments?.(argumentsIn(textIn(row.args), type.operation)));
}

/** rocprof spells them `( size(64) flags(0))`, and we `size=64, flags=0`. */
function argumentsIn(text: string, { parameters }: Operation): Printed[] {
  const isOurs = !text.startsWith('(');
  const whole = isOurs ? `, ${text}` : text;
  const leads = parameters.map(({ name }) => (isOurs ? `, ${name}=` : ` ${name}(`));
  const printed: Printed[] = [];
  let at = 0;
  for (const [index, lead] of leads.entries()) {
    at = whole.indexOf(lead, at);
    if (at < 0) return [];
    at += lead.length;
    const end =
      isOurs && index === leads.length - 1
        ? whole.length
        : whole.indexOf(isOurs ? leads[index + 1] : ')', at);
    printed.push({ value: whole.slice(at, end) });
  }
  return printed;
}

/** A dispatch's grid and workgroup are known only as totals. */
export function addLegacyKernel(
  process: NamedProcess,
  span: Span,
  name: string,
  gpu: number,
  row: LegacyRow,
): void {
  const [grid, workgroup] = [numberIn(row.grd), numberIn(row.wgr)];
  const flat = grid > 0 ? 1 : Number.NaN;
  const cells = {
    queue: numberIn(row['queue-id']),
    gridX: grid,
    gridY: flat,
    gridZ: flat,
    workgroupX: workgroup,
    workgroupY: flat,
    workgroupZ: flat,
    groupBytes: numberIn(row.lds),
    privateBytes: numberIn(row.scr),
  };
  const registers = {
    sgpr_count: row.sgpr,
    arch_vgpr_count: row.arch_vgpr ?? row.vgpr,
    accum_vgpr_count: row.accum_vgpr,
  };
  process.addKernel(
    span,
    name.replace(/^"(.*)"$/s, '$1').replace(/\.kd$| \[clone \.kd\]$/, ''),
    gpu,
    cells,
    registers,
  );
}

/** rocprof's `Data` tells the bytes only if it was asked to follow memory. */
export function addLegacyCopy(
  process: NamedProcess,
  span: Span,
  name: string,
  gpu: number,
  row: LegacyRow,
): void {
  const size = numberIn(row.bytes ?? /\bsize=(\d+)/i.exec(textIn(row.Data))?.[1]);
  process.addCopy(span, directionIn(name), gpu, { size });
}

/** rocprof gives a mark one nanosecond. It draws a range that `isStarted` in lane 0. */
export function addLegacyMarker(process: NamedProcess, span: Span, name: string, isStarted: boolean): void {
  const isMark = timestampIn(span.end) - timestampIn(span.start) <= 1n;
  if (isMark) process.addMarker({ ...span, end: span.start }, name, 'Mark');
  else process.addMarker(span, name, isStarted ? 'ProcessRange' : 'ThreadRange');
}
