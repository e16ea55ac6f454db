// Damages a capture of version 2 in ways that its checksums do not show.
import { writeFileSync } from 'node:fs';
import { deflateRawSync } from 'node:zlib';
import { addon } from '../../../src/base/addon/addon';
import type { Contents } from '../../../src/capture/packed/contents';
import type { Place } from '../../../src/store/blocks';
import { CELLS, setValue } from './damage.js';
import type { Damage } from './fuzz.js';
import { packed, unpack } from './packed.js';

/** Changes blocks and the index, and gives them the right sizes and checksums. `edit` stands in for chance. */
export function damagingPacked(sample: string, edit?: (index: Contents) => void): Damage {
  return (path, numbers) => {
    const next = (): number => numbers.next().value;
    const pick = <T>(from: readonly T[]): T => from[next() % from.length];
    const { file, start, index, plain } = unpack(sample);
    let blocks = file.subarray(start);
    const replace = (place: Place, change: (plain: Buffer) => Buffer): void => {
      const edited = change(plain(place));
      const stored = deflateRawSync(edited);
      const checksum = addon.checksum(stored);
      Object.assign(place, {
        offset: blocks.length,
        bytes: stored.length,
        plainBytes: edited.length,
        checksum,
      });
      blocks = Buffer.concat([blocks, stored]);
    };
    const inJson = (bytes: Buffer): Buffer => {
      const json = JSON.parse(bytes.toString());
      setValue(json, next);
      return Buffer.from(JSON.stringify(json));
    };
    const inBytes = (bytes: Buffer): Buffer => {
      for (let count = 1 + (next() % 3); count > 0; count--)
        bytes[next() % bytes.length] = pick([...CELLS, next()]);
      return next() % 8 ? bytes : bytes.subarray(0, next() % bytes.length);
    };
    const [process] = index.processes;
    const rows = Object.values(process.tables).flat();
    if (edit) edit(index);
    else
      pick([
        () => setValue(index as never, next),
        () => setValue(process as never, next),
        () => replace(pick([process.description, process.agents, process.code, process.tallies]), inJson),
        () => replace(pick(rows).columns, inBytes),
        () => replace(pick([...process.names, ...rows.flatMap((block) => block.arguments ?? [])]), inBytes),
        ...(process.stacks?.pages ?? []).flatMap((page) => [
          () => replace(page, inBytes),
          () => replace(index.frames ?? page, inJson),
        ]),
      ])();

    writeFileSync(path, packed(file, index, blocks));
  };
}
