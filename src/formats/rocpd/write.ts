import { verdictOf } from '../../model/verdict';
import type { Writer } from '../options';
import { writeCalls } from './calls';
import { RocpdDatabase } from './database';
import { Events } from './events';
import { guidOf, nodeOf } from './identity';
import { writeInfo } from './info';
import { References } from './references';
import { writeCopies, writeDispatches, writeMemory } from './work';

/** Writes ROCm 7's SQLite database. */
export const writeRocpd: Writer = (process, files, context) => {
  const { trace, options } = context;
  files.writeByPath('results.db', (path) =>
    RocpdDatabase.create(path, guidOf(trace, process), (database) => {
      const owner = { nid: nodeOf(trace.system).id, pid: process.pid };
      const references = new References(database, process, owner);
      const recording = {
        database,
        process,
        owner,
        references,
        events: new Events(database, process, references),
      };
      database.add('metadata', { tag: 'verdict', value: JSON.stringify(verdictOf(trace)) });
      writeInfo(recording, context);
      writeCalls(recording);
      writeDispatches(recording, options.kernelNames.rename);
      writeCopies(recording);
      writeMemory(recording);
    }),
  );
};
