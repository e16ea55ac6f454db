import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { ByteWriter } from '../bytes/byte-writer';
import { type Draft, draftFile, SharedStream, temporaryIn } from './draft';
import { makeFolders } from './folders';
import { blaming, OutputError } from './output-error';
import { fillWithinRoom } from './write-limit';

/** A folder of many files, and the files beside it that describe them. */
export interface ArchiveNames {
  readonly folder: string;
  /** Matches the name of every file in the folder. */
  readonly members: RegExp;
  /** The last is the one that readers open. */
  readonly files: readonly string[];
}

/**
 * The files of one process: `<prefix>_<name>`, or `<prefix><name>` if the name begins with a dot. Each
 * appears under its name only when whole.
 */
export class OutputFiles {
  /** The paths of the finished files. What went to a stream is not listed. */
  readonly written: string[] = [];
  private stream?: SharedStream;

  /** `prefix` is the expanded `<directory>/<file>`. */
  constructor(readonly prefix: string) {}

  /** Sends every file to `fd` instead, one after the other. */
  static stream(fd: number): OutputFiles {
    const files = new OutputFiles(['stdin', 'stdout', 'stderr'][fd] ?? `descriptor ${fd}`);
    files.stream = new SharedStream(fd);
    return files;
  }

  /** Makes one file, or throws an `OutputError` and leaves nothing. `fill` may write further files. */
  write(name: string, fill: (out: ByteWriter) => void): void {
    this.writeAll([name], ([out]) => fill(out));
  }

  /** The same for a library that opens the file itself. `fill` gets an empty file's path, and must close it. */
  writeByPath(name: string, fill: (path: string, mostBytes: number) => void): void {
    const path = this.pathOf(name);
    this.refuseStream(name);
    blaming(path, () => {
      const draft = draftFile(path);
      try {
        fillWithinRoom(draft.fd, (mostBytes) => fill(draft.temporary, mostBytes));
        draft.publish();
      } finally {
        draft.release();
      }
    });
    this.written.push(path);
  }

  /** Makes several files at once, so that one pass over the records can feed them all. */
  writeAll(names: readonly string[], fill: (outs: ByteWriter[]) => void): void {
    const paths = names.map((name) => this.pathOf(name));
    const drafts: Draft[] = [];
    try {
      for (const path of paths) drafts.push(blaming(path, () => this.stream?.draft() ?? draftFile(path)));
      const outs = drafts.map((draft, i) => new ByteWriter(draft.fd, paths[i]));
      blaming(paths.join(', '), () => fill(outs));
      for (const [i, path] of paths.entries()) {
        outs[i].flush();
        blaming(path, drafts[i].publish);
        if (!this.stream) this.written.push(path);
      }
    } finally {
      for (const [i, draft] of drafts.entries()) blaming(paths[i], draft.release);
    }
  }

  /** Makes an archive, which replaces an old one only when whole. `fill` is told where the members go. */
  writeArchive(names: ArchiveNames, fill: (folder: string, outs: ByteWriter[]) => void): void {
    const path = this.pathOf(names.folder);
    const entry = this.pathOf(names.files[names.files.length - 1]);
    if (this.stream) throw new OutputError(entry, new Error('it is a folder of files; give -d a directory'));
    const draft = blaming(path, () => new DraftFolder(path, names.members));
    try {
      this.writeAll(names.files, (outs) => {
        blaming(path, () => fill(draft.temporary, outs));
        for (const out of outs) out.flush();
        // The old entry file goes first, so that nobody reads a mixture of the old archive and the new.
        blaming(entry, () => rmSync(entry, { force: true }));
        blaming(path, () => draft.publish());
      });
    } finally {
      blaming(path, () => draft.release());
    }
  }

  /** For a format that could not be read back from a stream. */
  refuseStream(name: string): void {
    if (this.stream)
      throw new OutputError(this.pathOf(name), new Error('it must be a file; give -d a directory'));
  }

  private pathOf(name: string): string {
    if (this.stream) return `${name} to ${this.prefix}`;
    return name.startsWith('.') ? this.prefix + name : `${this.prefix}_${name}`;
  }
}

/** A hidden folder beside `path`, which takes that name when whole. */
class DraftFolder {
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
