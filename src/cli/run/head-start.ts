// After a short program, much of the wait is to load the closing code and to read the journal's facts. The CLI has
// nothing else to do while the program runs, so it does those then. It stops at a size that takes milliseconds.
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { UserError } from '../../base/errors';
import type { HeldFile } from '../../base/files/held-file';
import { CaptureBytes } from '../../capture/header';
import { Journal } from '../../capture/journal/journal';
import type { EndBlock, LaunchBlock } from '../../capture/metadata';
import type { Trace } from '../../model/trace';

const MOST_BYTES = 1 << 20;
/** The wait before the first look at the journal. A program that ends sooner has used no GPU. */
const LOOK_MS = 10;

export class HeadStart {
  private readonly startedMs = Date.now();
  private timer = setTimeout(() => this.look(), LOOK_MS);
  private journal?: Journal;

  /** Must not be used with a flight recorder, which overwrites its journal as it goes. */
  constructor(
    private readonly file: HeldFile,
    private readonly launch: LaunchBlock,
  ) {}

  /** Call it as soon as the program has ended. */
  stop(): void {
    clearTimeout(this.timer);
  }

  /** The whole journal's trace, if a start was made. */
  finish(end: EndBlock): Trace | undefined {
    const { journal } = this;
    this.journal = undefined;
    if (journal) journal.end ??= end;
    return journal?.finish();
  }

  close(): void {
    this.journal?.close();
    this.journal = undefined;
  }

  private look(): void {
    const { file, launch } = this;
    try {
      if (statSync(file.alias).size > MOST_BYTES) return;
      this.journal ??= new Journal(new CaptureBytes(file.alias), { launch, tmpFolder: dirname(file.path) });
      const before = this.journal.processes.size;
      for (const _ of this.journal.advance());
      if (before === 0 && this.journal.processes.size > 0) void loadClosingCode();
    } catch (error) {
      // On a full disk the collector takes back half a block. The journal is then read afresh at the end.
      if (!(error instanceof UserError)) throw error;
      this.close();
      return;
    }
    // The longer the program has run, the less a few milliseconds at its end matter.
    this.timer = setTimeout(() => this.look(), Math.max(LOOK_MS, (Date.now() - this.startedMs) / 16));
  }
}

const loadClosingCode = (): Promise<unknown> =>
  Promise.all([
    import('../../formats/csv/write'),
    import('./highlights'),
    import('../../report/analyse'),
    import('../../report/of-report'),
  ]);
