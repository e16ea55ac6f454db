import {
  MERGED_FORMATS,
  type MergeWriter,
  type OutputOptions,
  type Writer,
  wantsSummary,
} from '../output-options';

/** Everything that can be made from a trace, slowest first. Each is loaded only when it is asked for. */
export const WRITERS = {
  rocpd: async () => (await import('../formats/rocpd/write')).writeRocpd,
  chrome: async () => (await import('../formats/chrome/write')).writeChrome,
  otf2: async () => (await import('../formats/otf2/write')).writeOtf2,
  pftrace: async () => (await import('../formats/perfetto/write')).writePerfetto,
  json: async () => (await import('../formats/json/write')).writeJson,
  csv: async () => {
    const { writeCsv } = await import('../formats/csv/write');
    return (process, files, { options }) => writeCsv(process, files, options);
  },
  'legacy-stats': async () => (await import('../formats/legacy-stats/write')).writeLegacyStats,
  summary: async () => (await import('../formats/summary/write')).writeSummary,
  config: async () => (await import('../formats/json/config')).writeConfig,
} satisfies Record<string, () => Promise<Writer>>;

export type Output = keyof typeof WRITERS;

export const MERGE_WRITERS: Readonly<Record<(typeof MERGED_FORMATS)[number], () => Promise<MergeWriter>>> = {
  pftrace: async () => (await import('../formats/perfetto/write')).mergePerfetto,
  otf2: async () => (await import('../formats/otf2/write')).mergeOtf2,
  rocpd: async () => (await import('../formats/rocpd/write')).mergeRocpd,
};

/** Those that each process gets for itself. */
export function chosenOutputs({ formats, summary, outputConfig, merge }: OutputOptions): Output[] {
  const chosen = new Set<string>(formats);
  if (merge) for (const format of MERGED_FORMATS) chosen.delete(format);
  if (wantsSummary(summary)) chosen.add('summary');
  if (outputConfig) chosen.add('config');
  return (Object.keys(WRITERS) as Output[]).filter((output) => chosen.has(output));
}
