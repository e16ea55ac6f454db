// What the columns of rocprofv3 are called by legacy rocprof, rocprofv2 and rocprofiler-compute, which mix their names.

/** By `columnKey`. A file's own column of rocprofv3's name comes first. */
export const OTHER_NAMES: Readonly<Record<string, readonly string[]>> = {
  dispatchid: ['index'],
  processid: ['pid'],
  threadid: ['tid'],
  starttimestamp: ['beginns'],
  endtimestamp: ['endns'],
  gridsize: ['grd'],
  workgroupsize: ['wgr'],
  ldsblocksize: ['ldsperworkgroup', 'lds'],
  scratchsize: ['privatesegmentsize', 'scratchperworkitem', 'scr'],
  vgprcount: ['archvgpr', 'vgpr'],
  accumvgprcount: ['accumvgpr'],
  sgprcount: ['sgpr'],
};

const OF_DISPATCH = new Set([
  ...Object.entries(OTHER_NAMES).flat(2),
  ...['', 'unnamed', 'guid', 'gpuid', 'queueid', 'queueindex', 'kernelid', 'kernelname', 'correlationid'],
  ...['wavesize', 'fbar', 'sig', 'obj', 'dispatchns', 'completens', 'durationns'],
]);

/** Those tools give each counter a column. rocprofiler-compute numbers the other columns that its passes repeat. */
export function isCounter(key: string): boolean {
  return !OF_DISPATCH.has(key.replace(/\d+$/, ''));
}

/** Whether the columns are those of the older tools, which number GPUs where rocprofv3 has agents. */
export function numbersGpus(columns: readonly string[]): boolean {
  return columns.includes('gpuid') && columns.includes('kernelname') && !columns.includes('agentid');
}

export function hasCounters(columns: readonly string[]): boolean {
  return columns.includes('countername') || (numbersGpus(columns) && columns.some(isCounter));
}

/** Whether a kernel trace of the same run would tell more than these columns. */
export function yieldsToKernelTrace(columns: readonly string[]): boolean {
  return numbersGpus(columns) || hasCounters(columns);
}

export function countersNote(path: string): string {
  return `the counters in ${path} are passed over: they are no part of a trace.`;
}

/** Those tools demangle a kernel's symbol with its `.kd`, which then reads as a clone. */
export function withoutClone(name: string): string {
  return name.trim().replace(/\s(\(\.kd\)|\[clone\s\.kd\])$/, '');
}
