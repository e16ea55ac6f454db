import { readFileSync } from 'node:fs';
import { OutputFiles } from '../../src/base/files/output-files';
import { type CsvOptions, writeCsv } from '../../src/formats/csv/write';
import { memoryProcess, type PlainProcess } from './made-up/memory-trace';
import { tempFolder } from './temp';

const prefix = `${tempFolder()}/run`;

/** The text of each CSV file of a process, by its name without prefix and extension. */
export function csvOf(plain: PlainProcess, options: Partial<CsvOptions> = {}): Record<string, string> {
  const files = new OutputFiles(prefix);
  writeCsv(memoryProcess(plain), files, { stats: false, agentIndex: 'relative', ...options });
  return Object.fromEntries(
    files.written.map((path) => [path.slice(prefix.length + 1, -'.csv'.length), readFileSync(path, 'utf8')]),
  );
}
