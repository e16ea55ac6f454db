import { accessSync, constants, existsSync, rmdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, UserError } from '../errors';
import { makeFolders } from '../io/folders';
import type { Identity } from '../model/trace';
import type { Config } from './config';
import { outputPrefixes, outputStream } from './output-names';
import { staticFolder } from './placeholders';

/** The folder in which a run's capture grows. Making it proves that the outputs have somewhere to go. */
export class Workspace {
  readonly folder: string;
  /** Innermost first. */
  private readonly made: string[] = [];

  constructor({ output, tmpDirectory }: Config, launcher: Identity) {
    const toFiles = outputStream(output) === undefined;
    const outputFolder = toFiles ? staticFolder(output.directory) : '.';
    try {
      if (toFiles) {
        this.make(outputFolder, '-d');
        requireWritable(dirname(`${outputPrefixes([launcher], output, new Date())[0]}_`));
      }
      if (tmpDirectory) this.make(tmpDirectory, '--tmp-dir');
    } catch (error) {
      this.removeIfUnused();
      throw error;
    }
    this.folder = tmpDirectory || outputFolder;
  }

  /** For a run that never started. After one that did, another launcher may be about to write there. */
  removeIfUnused(): void {
    try {
      for (const folder of this.made) rmdirSync(folder);
    } catch {
      // It is in use.
    }
  }

  private make(folder: string, flag: string): void {
    try {
      makeFolders(folder, this.made);
    } catch (error) {
      throw unwritable(folder, causeOf(error), flag);
    }
  }
}

/** Tests the nearest folder that exists, as the rest of the name may depend on the process. */
function requireWritable(wanted: string): void {
  let folder = wanted;
  while (!existsSync(folder) && dirname(folder) !== folder) folder = dirname(folder);
  if (!statSync(folder).isDirectory()) throw unwritable(folder, 'it is a file', '-d');
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw unwritable(folder, causeOf(error), '-d');
  }
}

function unwritable(folder: string, cause: string, flag: string): UserError {
  return new UserError(`cannot write in ${folder}: ${cause}. Choose another folder with ${flag}.`);
}
