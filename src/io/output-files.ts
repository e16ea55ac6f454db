import { ByteWriter } from './byte-writer';
import { type Draft, draftFile, SharedStream } from './draft';
import { blaming } from './output-error';

/** The files of one process, `<prefix>_<name>`. Each appears under its name only when whole. */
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

  /** Makes several files at once, so that one pass over the records can feed them all. */
  writeAll(names: readonly string[], fill: (outs: ByteWriter[]) => void): void {
    const paths = names.map((name) => (this.stream ? `${name} to ${this.prefix}` : `${this.prefix}_${name}`));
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
}
