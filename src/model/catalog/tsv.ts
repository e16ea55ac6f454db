import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SCHEMAS } from '../../base/paths';

/** The rows of one of our own tables under schemas/api, without its header. */
export function readRows(file: string): string[][] {
  const lines = readFileSync(join(SCHEMAS, 'api', file), 'utf8').split('\n');
  return lines.slice(1, -1).map((line) => line.split('\t'));
}
