// What a PackerProcess runs. It tells its parent how far it has read, until it hears of the journal's end.
import { writeFileSync } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { addon } from '../../base/addon/addon';
import type { EndBlock } from '../metadata';
import { Packer } from './packer';
import type { PackerMessage } from './packer-process';

const JOURNAL = '/proc/self/fd/3';
const OUTPUT_FD = 4;
const POLL_MS = 20;

const tell = (message: PackerMessage): unknown => process.send?.(message);

/** Linux shares the cores among sessions before it looks at a thread's policy. Returns false to be tried again. */
function lowerSession(): boolean {
  try {
    writeFileSync('/proc/self/autogroup', '19');
    return true;
  } catch (error) {
    // The whole machine may do this only ten times a second.
    return (error as NodeJS.ErrnoException).code !== 'EAGAIN';
  }
}

async function follow(packer: Packer): Promise<EndBlock> {
  let end: EndBlock | undefined;
  const ended = new AbortController();
  process.once('message', (block: EndBlock) => {
    end = block;
    ended.abort();
  });
  for (let isLow = false; !end; ) {
    if (!isLow) isLow = lowerSession();
    const before = packer.position;
    const hasMore = packer.advance();
    if (packer.position > before) tell(packer.position);
    await (hasMore ? setImmediate() : setTimeout(POLL_MS, 0, ended).catch(() => {}));
  }
  return end;
}

async function main([tmpFolder, end]: string[]): Promise<void> {
  // The first also ends it in the midst of packing. The second is for a parent that is gone already.
  addon.dieWithParent();
  process.on('disconnect', () => process.exit());
  const packer = new Packer(JOURNAL, tmpFolder);
  packer.finish(OUTPUT_FD, end ? JSON.parse(end) : await follow(packer));
  tell('done');
}

void main(process.argv.slice(2));
