// Reads a `results.json`, ours or rocprofv3's.
import { at } from '../../base/errors';
import { readText } from '../../base/files/read-text';
import type { Trace } from '../../model/trace';
import { JsonSource } from '../reading/json/json-source';
import { NoTrace, type Reader, type TraceFingerprint } from '../reading/reader';
import { bigintIn, numberIn, textIn } from '../rocprofv3/loose';
import { ROOT_KEY } from './metadata';
import { JsonProcess } from './read-process';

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
  async fingerprint([path]) {
    let fingerprint: TraceFingerprint | undefined;
    await walk(path, async (source, key) => {
      if (key !== 'metadata') return source.skip();
      const metadata = await source.value();
      const atNs = bigintIn(metadata?.init_time) ?? -1n;
      fingerprint = { hostname: textIn(metadata?.node?.hostname), thread: numberIn(metadata?.pid), atNs };
      return true;
    });
    return fingerprint;
  },

  async read([path], reading) {
    const traces: Trace[] = [];
    /** By their place in the file, the processes that are not finished yet. */
    const open = new Map<number, JsonProcess>();
    /** A file may hold thousands, so each is finished as soon as it has its records. */
    function finish(index: number): void {
      const process = open.get(index);
      if (!process) return;
      traces[index] = process.finish();
      process.close();
      open.delete(index);
    }
    try {
      await walk(path, (source, key, index) => {
        if (open.get(index - 1)?.skippedRecords === false) finish(index - 1);
        const process = open.get(index) ?? new JsonProcess(reading);
        open.set(index, process);
        return process.take(source, key);
      });
      // The records come last, unless a tool has sorted the keys.
      if ([...open.values()].some(({ skippedRecords }) => skippedRecords)) {
        await walk(path, (source, key, index) => {
          const process = open.get(index);
          return key === 'buffer_records' && process?.skippedRecords
            ? process.takeRecords(source)
            : source.skip();
        });
      }
      for (const index of open.keys()) finish(index);
      if (traces.length === 0) throw new NoTrace('it holds no process.');
      return traces.flat();
    } catch (error) {
      throw at(path, error);
    } finally {
      for (const process of open.values()) process.close();
    }
  },
};
