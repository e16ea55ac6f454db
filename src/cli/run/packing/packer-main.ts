// What a PackerProcess runs. It tells its parent how far it has read, until it hears of the journal's end.
import { fstatSync, writeFileSync } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { addon } from '../../../base/addon/addon';
import type { EndBlock } from '../../../capture/metadata';
import { Packer } from '../../../capture/packer';
import type { KnownSymbols, Wanted } from '../../../capture/symbols/known';
import { CallsAhead } from '../../../formats/csv/ahead';
import type { PackerJob, PackerMessage } from './packer-process';

const JOURNAL_FD = 3;
const OUTPUT_FD = 4;
const TEXT_FD = 5;
const POLL_MS = 20;
/** A packer that is further behind has no time to spare for CSV. */
const MOST_BEHIND_BYTES = 16 << 20;

const tell = (message: PackerMessage): unknown => process.send?.(message);

/** Linux shares the cores among sessions before it looks at a thread's policy. Returns false to be tried again. */
function lowerSession(): boolean {
  try {
    writeFileSync('/proc/self/autogroup', '19');
    return true;
  } catch (error) {
    // Linux allows this change only ten times a second on the whole machine.
    return (error as NodeJS.ErrnoException).code !== 'EAGAIN';
  }
}

async function follow(packer: Packer, ahead?: CallsAhead): Promise<EndBlock> {
  let end: EndBlock | undefined;
  const ended = new AbortController();
  process.once('message', (block: EndBlock) => {
    end = block;
    ended.abort();
  });
  for (let isLow = false; ; ) {
    if (fstatSync(JOURNAL_FD).size - packer.position > MOST_BEHIND_BYTES) ahead?.giveUp();
    if (end) return end;
    if (!isLow) isLow = lowerSession();
    const before = packer.position;
    const hasMore = packer.advance((process) => ahead?.add(process));
    if (packer.position > before) tell(packer.position);
    await (hasMore ? setImmediate() : setTimeout(POLL_MS, 0, ended).catch(() => {}));
  }
}

function askParent(wanted: Wanted): Promise<KnownSymbols> {
  tell({ wanted });
  return new Promise((resolve) => process.once('message', resolve));
}

async function main({ tmpFolder, printsCalls, end }: PackerJob): Promise<void> {
  // The first also ends it in the midst of packing. The second is for a parent that is gone already.
  addon.dieWithParent();
  process.on('disconnect', () => process.exit());
  const packer = new Packer(`/proc/self/fd/${JOURNAL_FD}`, tmpFolder);
  const ahead = printsCalls ? new CallsAhead(TEXT_FD, tmpFolder) : undefined;
  const processes = await packer.finish(OUTPUT_FD, end ?? (await follow(packer, ahead)), askParent);
  tell({ printed: ahead?.finish(processes) ?? [] });
}

void main(JSON.parse(process.argv[2]));
