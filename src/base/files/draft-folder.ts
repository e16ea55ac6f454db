import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { temporaryIn } from './draft';
import { makeFolders } from './folders';

/** A hidden folder beside `path`, which takes that name when whole. */
export class DraftFolder {
  readonly temporary: string;
  private readonly replaced: string;

  /** An old folder is replaced only if all its names match `members`: any other may be the user's own. */
  constructor(
    private readonly path: string,
    members: RegExp,
  ) {
    const foreign = existsSync(path) ? readdirSync(path).find((name) => !members.test(name)) : undefined;
    if (foreign !== undefined) {
      throw new Error(`replacing that folder would delete ${JSON.stringify(foreign)}; move it, or change -o`);
    }
    makeFolders(dirname(path));
    this.temporary = temporaryIn(dirname(path));
    this.replaced = temporaryIn(dirname(path));
    mkdirSync(this.temporary);
  }

  publish(): void {
    if (existsSync(this.path)) renameSync(this.path, this.replaced);
    renameSync(this.temporary, this.path);
  }

  /** Cleans up. Called last, whether or not it was published. */
  release(): void {
    for (const folder of [this.temporary, this.replaced]) rmSync(folder, { recursive: true, force: true });
  }
}
