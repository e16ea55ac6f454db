import { existsSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, UserError } from '../../base/errors';
import { draftFile } from '../../base/files/draft';
import { makeFolders } from '../../base/files/folders';
import type { OutputOptions } from '../../formats/output-options';
import type { Identity } from '../../model/trace';
import { outputPrefixes, outputStream } from './output-names';
import { staticFolder } from './placeholders';

/** The folder in which a run's journal grows. Making it proves that the outputs have somewhere to go. */
export class Workspace {
  readonly folder: string;
  readonly outputFolder: string;
  /** The folders that we made, innermost first. */
  private readonly made: string[] = [];

  constructor(output: OutputOptions, launcher: Identity) {
    const { tmpDirectory } = output;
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
    this.outputFolder = outputFolder;
    this.folder = tmpDirectory || outputFolder;
  }

  /** Removes the folders of a run that never started. After one that did, another launcher may be about to use them. */
  removeIfUnused(): void {
    try {
      for (const folder of this.made) rmdirSync(folder);
    } catch {
      // Something else has put files in the folder.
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

/**
 * Tries the nearest folder that exists, as the rest of the name may depend on the process. Permissions
 * alone do not tell, for root or on a network file system.
 */
function requireWritable(wanted: string): void {
  let folder = wanted;
  while (!existsSync(folder) && dirname(folder) !== folder) folder = dirname(folder);
  try {
    draftFile(join(folder, 'probe')).release();
  } catch (error) {
    throw unwritable(folder, causeOf(error), '-d or -o');
  }
}

function unwritable(folder: string, cause: string, flag: string): UserError {
  return new UserError(`cannot write in ${folder}: ${cause}. Choose another folder with ${flag}.`);
}
