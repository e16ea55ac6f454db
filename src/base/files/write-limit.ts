// Keeps what a thread writes, with the threads that it starts, within some room on each disk.
import { fstatSync, type StatsFs, statfsSync } from 'node:fs';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

export const PAST_SHARE = 'rocprof-ts takes at most half of the disk space that was free at the start';

export interface Room {
  readonly device: number;
  readonly bytes: number;
  /** What the disk has free once the room is used up. */
  readonly leastFreeBytes: number;
}

interface CountedRoom extends Room {
  readonly written: BigInt64Array;
}

const KEY = 'write-limit';

export const freeBytesOf = ({ bavail, bsize }: StatsFs): number => bavail * bsize;

export async function withinRooms<T>(rooms: readonly Room[], write: () => Promise<T>): Promise<T> {
  const counter = (): BigInt64Array => new BigInt64Array(new SharedArrayBuffer(8));
  setEnvironmentData(
    KEY,
    rooms.map((room): CountedRoom => ({ ...room, written: counter() })),
  );
  try {
    return await write();
  } finally {
    setEnvironmentData(KEY, []);
  }
}

function roomOf(fd: number): CountedRoom | undefined {
  const rooms = getEnvironmentData(KEY) as readonly CountedRoom[] | undefined;
  // The standard streams are not limited, since the user chose where they go.
  if (!rooms?.length || fd <= 2) return undefined;
  const { dev } = fstatSync(fd);
  return rooms.find(({ device }) => device === dev);
}

/** How many more bytes may be written. Our own count includes deleted files, so the disk's free space decides. */
const spareOn = (fd: number, room: Room): number =>
  freeBytesOf(statfsSync(`/proc/self/fd/${fd}`)) - room.leastFreeBytes;

/** Counts `bytes` that are about to be written to `fd`, and throws if they do not fit. */
export function claimRoom(fd: number, bytes: number): void {
  const room = roomOf(fd);
  if (!room) return;
  const written = Number(Atomics.add(room.written, 0, BigInt(bytes))) + bytes;
  if (written > room.bytes && bytes > spareOn(fd, room)) throw new Error(PAST_SHARE);
}

/** For a library that writes the empty file `fd` itself. `fill` is told the most that it may write. */
export function fillWithinRoom(fd: number, fill: (mostBytes: number) => void): void {
  const room = roomOf(fd);
  fill(room ? Math.max(room.bytes - Number(room.written[0]), spareOn(fd, room)) : Infinity);
  if (room) Atomics.add(room.written, 0, BigInt(fstatSync(fd).size));
}
