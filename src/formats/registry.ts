import {
  MERGED_FORMATS,
  type MergeWriter,
  type OutputOptions,
  type Writer,
  wantsSummary,
} from './output-options';

/** Everything that can be made from a trace, slowest first. Each is loaded only when it is asked for. */
export const WRITERS = {
  rocpd: async () => (await import('./rocpd/write')).writeRocpd,
  chrome: async () => (await import('./chrome/write')).writeChrome,
  otf2: async () => (await import('./otf2/write')).writeOtf2,
  pftrace: async () => (await import('./perfetto/write')).writePerfetto,
  json: async () => (await import('./json/write')).writeJson,
  csv: async () => {
    const { writeCsv } = await import('./csv/write');
    return (process, files, { options }) => writeCsv(process, files, options);
  },
  'legacy-stats': async () => (await import('./legacy-stats/write')).writeLegacyStats,
  summary: async () => (await import('./summary/write')).writeSummary,
  config: async () => (await import('./json/config')).writeConfig,
} satisfies Record<string, () => Promise<Writer>>;

export type Output = keyof typeof WRITERS;

export const MERGE_WRITERS: Readonly<Record<(typeof MERGED_FORMATS)[number], () => Promise<MergeWriter>>> = {
  pftrace: async () => (await import('./perfetto/write')).mergePerfetto,
  otf2: async () => (await import('./otf2/write')).mergeOtf2,
  rocpd: async () => (await import('./rocpd/write')).mergeRocpd,
};

/** Those that each process gets for itself. */
export function chosenOutputs({ formats, summary, outputConfig, merge }: OutputOptions): Output[] {
  const chosen = new Set<string>(formats);
  if (merge) for (const format of MERGED_FORMATS) chosen.delete(format);
  if (wantsSummary(summary)) chosen.add('summary');
  if (outputConfig) chosen.add('config');
  return (Object.keys(WRITERS) as Output[]).filter((output) => chosen.has(output));
}
