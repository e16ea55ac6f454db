// A run takes at most half of the disk space that was free at its start, so that the program's own writes succeed.
import { readdirSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { freeBytesOf, type Room } from '../base/files/write-limit';

/**
 * Up to this many ranks divide the half in advance, as on a node of eight GPUs. More ranks may not all share one disk.
 */
const MOST_SHARERS = 8;
/** The part of a share that may be filled. The rest is for packing the journal. */
const FILLED = 7 / 8;

interface Disk {
  readonly folder: string;
  readonly device: number;
  readonly freeAtStart: number;
}

/** native/addon/journal/disk_limit.h explains these. */
type JournalLimit = [maxBytes: number, sureBytes: number, leastFreeBytes: number];

export class DiskShare {
  /** The journal's comes first. */
  private readonly disks: readonly Disk[];
  private readonly snapshots = new Map<string, { device: number; bytes: number }>();

  /** `folders` exist, and the journal is in the first. */
  constructor(
    folders: readonly string[],
    private readonly ranks: number,
  ) {
    this.disks = folders.map((folder) => {
      const stats = statfsSync(folder);
      // Some FUSE file systems tell no size.
      const freeAtStart = stats.blocks > 0 ? freeBytesOf(stats) : Number.MAX_SAFE_INTEGER;
      return { folder, device: statSync(folder).dev, freeAtStart };
    });
  }

  /** The most that the journal may hold. */
  get journalBytes(): number {
    return this.leftOn(this.disks[0]);
  }

  /** A journal that is not small also stops when the disk runs low, as other launchers may be filling it too. */
  get journalLimit(): JournalLimit {
    const half = this.disks[0].freeAtStart / 2;
    const leastFree = this.ranks > MOST_SHARERS ? half : half / 2;
    return [this.journalBytes, half / Math.max(this.ranks, 2 * MOST_SHARERS), leastFree];
  }

  /** What outputs may take now, beside a journal of that size. */
  rooms(journalBytes: number): Room[] {
    return this.disks.map((disk) => {
      const { folder, device } = disk;
      const bytes = Math.max(0, this.leftOn(disk) - (device === this.disks[0].device ? journalBytes : 0));
      // A folder that the program has removed is made again when it is written to.
      const free = statSync(folder, { throwIfNoEntry: false })
        ? freeBytesOf(statfsSync(folder))
        : disk.freeAtStart;
      return { device, bytes, leastFreeBytes: free - bytes };
    });
  }

  /** Counts a snapshot's files, for as long as they stay. */
  addSnapshot(files: readonly string[]): void {
    // An OTF2 file stands for the folder of that name too.
    for (const path of new Set(files.flatMap((file) => [file, file.replace(/\.otf2$/, '')]))) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) continue;
      const members = stats.isDirectory()
        ? readdirSync(path).map((name) => statSync(join(path, name)))
        : [stats];
      const bytes = members.reduce((sum, { blocks }) => sum + 512 * blocks, 0);
      this.snapshots.set(path, { device: stats.dev, bytes });
    }
  }

  /** Gives back the room of snapshots that were moved or deleted. It looks only once they matter. */
  forgetRemoved(): void {
    if (this.disks.every((disk) => this.leftOn(disk) > this.shareOf(disk) / 2)) return;
    for (const path of this.snapshots.keys())
      if (!statSync(path, { throwIfNoEntry: false })) this.snapshots.delete(path);
  }

  private shareOf({ freeAtStart }: Disk): number {
    return freeAtStart / 2 / Math.min(this.ranks, MOST_SHARERS);
  }

  private leftOn(disk: Disk): number {
    let left = FILLED * this.shareOf(disk);
    for (const { device, bytes } of this.snapshots.values()) if (device === disk.device) left -= bytes;
    return Math.max(0, Math.floor(left));
  }
}
