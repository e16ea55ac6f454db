import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Makes a folder and its parents, and adds those that it made to the front of `made`. Node's own
 * recursive mkdir never returns under /proc.
 */
export function makeFolders(folder: string, made: string[] = []): void {
  if (existsSync(folder)) return;
  if (dirname(folder) !== folder) makeFolders(dirname(folder), made);
  try {
    mkdirSync(folder);
    made.unshift(folder);
  } catch (error) {
    // Another rank may have been quicker.
    if (!existsSync(folder)) throw error;
  }
}
