import { closeSync, openSync } from 'node:fs';
import { UserError } from '../base/errors';
import { CaptureBytes } from '../capture/header';
import { JournalFollower } from '../capture/journal/follow';
import { Journal } from '../capture/journal/journal';
import type { EndBlock } from '../capture/metadata';
import type { Ending } from '../model/outcome/endings';
import { verdictOf } from '../model/outcome/verdict';
import { withScratchRecording } from '../record/launch/scratch-recording';
import type { Selection } from '../record/modes';
import type { Recording } from '../record/recording';
import type { Verdict } from './types';

/** The queue between a program and its callbacks: a capture with no name, so that nothing can leave it behind. */
export class LiveCapture {
  readonly follower: JournalFollower;
  private readonly recording: Recording;
  private readonly journal: Journal;
  private readonly fd: number;
  private end?: EndBlock;

  constructor(command: readonly string[], selection: Selection) {
    [this.recording, this.fd] = withScratchRecording(command, selection, (recording) => [
      recording,
      openSync(recording.path, 'r'),
    ]);
    if (!this.recording.readable) {
      const { writeFailure } = this.recording.finish();
      closeSync(this.fd);
      throw new UserError(
        `cannot write a temporary file: ${writeFailure?.cause}. Set TMPDIR to another folder.`,
      );
    }
    this.journal = new Journal(new CaptureBytes(`/proc/self/fd/${this.fd}`), {
      launch: this.recording.launch,
    });
    this.follower = new JournalFollower(this.journal);
  }

  get environment(): Record<string, string> {
    return this.recording.environment;
  }

  get isWhole(): boolean {
    return this.end !== undefined;
  }

  finish(programPid?: number, ending?: Ending): void {
    this.end ??= this.recording.finish(programPid, ending);
  }

  verdict(): Verdict {
    this.journal.end ??= this.end;
    const trace = this.journal.finish();
    // A process that was hooked, and finished none of the calls that were subscribed to, has lost nothing.
    const problems = trace.problems.filter(({ kind }) => kind !== 'untraced' || trace.processes.length === 0);
    return verdictOf({ ...trace, problems });
  }

  close(): void {
    this.finish();
    this.journal.close();
    closeSync(this.fd);
  }
}
