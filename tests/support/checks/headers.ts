// What AMD's headers declare.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ApiFunction, catalog } from '../../../src/model/catalog/catalog.js';
import { unpacked } from '../toolchain.js';

export const includeFolder = (download: string): string => join(unpacked(download), 'include');

export const HIP_TABLES = 'hip/amd_detail/hip_api_trace.hpp';
export const HSA_TABLES = 'hsa/hsa_api_trace.h';

/** Our functions that have a slot in one header of a download. */
export function functionsDeclared(download: string, header: string): ApiFunction[] {
  const slots = new Set(readFileSync(join(includeFolder(download), header), 'utf8').match(/\w+(?=_fn;)/g));
  return catalog().filter(({ name }) => slots.has(name));
}
