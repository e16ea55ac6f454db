// A launcher's side of `rocprof-ts ctl`.

import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { causeOf } from '../../base/errors';
import type { HeldFile } from '../../base/files/held-file';
import { SNAPSHOT_WORKER } from '../../base/paths';
import { type Bookmark, START } from '../../capture/journal/excerpt';
import { knownSymbols, learnSymbols } from '../../capture/symbols/known';
import type { Recording } from '../../record/recording';
import type { Action, Reply } from '../../record/session/protocol';
import { listen } from '../../record/session/server';
import type { Config } from '../flags/config';
import { STARTED_AT_MS } from '../results/output-locks';
import { outputStream } from '../results/output-names';
import type { SnapshotMessage, SnapshotOrder } from './snapshot-worker';

export class Session {
  /** Told how the paths of a snapshot's half-written files begin. */
  onDrafts: (drafts: readonly string[]) => void = () => {};
  /** Takes no further request, at once, and waits for the snapshots that were asked for. */
  close: () => Promise<void> = async () => {};

  private paused = false;
  private bookmark: Bookmark = START;
  private snapshots = 0;
  private lastSnapshot: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly recording: Recording,
    private readonly held: HeldFile,
    private readonly config: Config,
  ) {}

  static async open(name: string, recording: Recording, held: HeldFile, config: Config): Promise<Session> {
    const session = new Session(recording, held, config);
    if (config.session.startPaused) await session.act('stop');
    session.close = await listen(name, recording.launch.launcher.pid, (action) => session.act(action));
    return session;
  }

  private async act(action: Action): Promise<Reply> {
    const { recording, snapshots } = this;
    if (action === 'snapshot') return this.snapshot();
    if (action !== 'status') {
      this.paused = action === 'stop';
      recording.setPaused(this.paused);
      return {};
    }
    return {
      status: {
        command: recording.launch.launcher.command,
        paused: this.paused,
        pids: recording.pids(),
        captureBytes: statSync(this.held.alias).size,
        maxCaptureBytes: recording.maxBytes,
        snapshots,
      },
    };
  }

  /** Takes a snapshot that ends now. Writing it may have to wait for an earlier snapshot. */
  private async snapshot(): Promise<Reply> {
    if (outputStream(this.config.output) !== undefined)
      return { error: 'writes to standard output, so it has no place for a snapshot. Give -d a folder.' };
    const { position: to } = this.recording.flush();
    const { position: namesTo, writeFailure } = this.recording.flush();
    const reply = this.lastSnapshot.then(() =>
      this.write({
        source: this.held.alias,
        tmpFolder: dirname(this.recording.path),
        stretch: { from: this.bookmark, to, namesTo },
        end: { snapshot: this.snapshots + 1, writeFailure },
        output: this.config.output,
        rooms: this.recording.rooms(),
        startedAtMs: STARTED_AT_MS,
        symbols: knownSymbols(),
      }),
    );
    this.lastSnapshot = reply.catch(() => {});
    return reply;
  }

  /** Writes on another thread, so that this one keeps answering requests. */
  private write(workerData: SnapshotOrder): Promise<Reply> {
    return new Promise((resolve) => {
      let reply: Reply = { error: 'could not write the snapshot.' };
      // With streams of its own, a worker leaves our stdout and stderr, which the program shares, untouched.
      new Worker(SNAPSHOT_WORKER, { workerData, stdout: true, stderr: true })
        .on('message', (message: SnapshotMessage) => {
          if ('drafts' in message) return this.onDrafts(message.drafts);
          reply = message.reply;
          this.bookmark = message.bookmark;
          learnSymbols(message.symbols);
          this.snapshots++;
          this.recording.addSnapshot(reply.files ?? []);
        })
        .on('error', (error) => {
          reply = { error: `wrote no snapshot, and keeps its records for the next: ${causeOf(error)}` };
        })
        .on('exit', () => resolve(reply));
    });
  }
}
