// Reads a `results.json`, ours or rocprofv3's.
import { at, UserError } from '../../base/errors';
import { readText } from '../../base/files/read-text';
import type { Trace } from '../../model/trace';
import type { Reader } from '../reading/reader';
import { bigintIn, numberIn, textIn } from '../rocprofv3/loose';
import { ROOT_KEY } from './metadata';
import { JsonProcess } from './read-process';
import { JsonSource } from './source';

/** Calls `visit` for each member of each process, which it must take or skip unless it returns true to stop. */
async function walk(
  path: string,
  visit: (source: JsonSource, key: string, process: number) => Promise<unknown>,
): Promise<void> {
  const source = new JsonSource(readText(path));
  let process = 0;
  try {
    for await (const root of source.members()) {
      if (root !== ROOT_KEY) await source.skip();
      for await (const _ of root === ROOT_KEY ? source.items() : []) {
        for await (const key of source.members()) if ((await visit(source, key, process)) === true) return;
        process++;
      }
    }
    await source.end();
  } catch (error) {
    throw at(path, error);
  } finally {
    await source.close();
  }
}

export const jsonReader: Reader = {
  async glimpse([path]) {
    let glimpse: Awaited<ReturnType<Reader['glimpse']>>;
    await walk(path, async (source, key) => {
      if (key !== 'metadata') return source.skip();
      const metadata = await source.value();
      const atNs = bigintIn(metadata?.init_time) ?? -1n;
      glimpse = { hostname: textIn(metadata?.node?.hostname), thread: numberIn(metadata?.pid), atNs };
      return true;
    });
    return glimpse;
  },

  async read([path], reading) {
    const processes: JsonProcess[] = [];
    try {
      await walk(path, (source, key, index) => {
        processes[index] ??= new JsonProcess(reading);
        return processes[index].take(source, key);
      });
      // The records come last, unless a tool has sorted the keys.
      if (processes.some(({ skippedRecords }) => skippedRecords)) {
        await walk(path, (source, key, index) =>
          key === 'buffer_records' && processes[index].skippedRecords
            ? processes[index].takeRecords(source)
            : source.skip(),
        );
      }
      if (processes.length === 0) throw new UserError('it holds no process.');
      return processes.flatMap((process): Trace => process.finish());
    } catch (error) {
      throw at(path, error);
    } finally {
      processes.forEach((process) => void process.close());
    }
  },
};
