import { createHash } from 'node:crypto';
import type { ArchiveNames } from '../../base/files/output-files';
import type { Process, Trace } from '../../model/trace';
import { alone, type MergeWriter, type Writer } from '../output-options';
import { writeDefinitions } from './definitions';
import { DEFINITION_CHUNK_BYTES, END_OF_FILE, EVENT_CHUNK_BYTES, MAGIC, uint64 } from './encoding';
import { EventArchive } from './events';

const NAMES: ArchiveNames = {
  folder: 'results',
  members: /^\d+\.(evt|def)$/,
  files: ['results.def', 'results.otf2'],
};

/** Writes rocprofv3's OTF2 archive, without libotf2. */
export const mergeOtf2: MergeWriter = (members, files, context, basis) => {
  files.writeArchive(NAMES, (folder, [definitionsOut, anchorOut]) => {
    const archive = new EventArchive(folder, context.tmpFolder);
    try {
      const written = members.map((member) => ({ ...member, locations: archive.add(member.process) }));
      const definitions = writeDefinitions(
        definitionsOut,
        written,
        archive.regions,
        context.options.agentIndex,
      );
      const id = traceId(members[0].trace, members[0].process);
      anchorOut.bytes(anchor(archive.locationCount, definitions, id, basis ? `Clocks: ${basis}` : ''));
    } finally {
      archive.regions.close();
    }
  });
};

export const writeOtf2: Writer = alone(mergeOtf2);

function anchor(locations: number, definitions: number, id: Uint8Array, description: string): Uint8Array {
  const text = (value: string): Uint8Array => Buffer.from(`${value}\0`);
  const none = [0, 0, 0, 0];
  const fields = {
    magic: [...MAGIC, ...text('OTF2')],
    anchorAndTraceFormats: [3, 2],
    libraryVersion: [3, 0, 2],
    chunkSizes: [EVENT_CHUNK_BYTES, DEFINITION_CHUNK_BYTES].flatMap(uint64),
    posixSubstrate: [1],
    noCompression: [1],
    counts: [locations, definitions].flatMap(uint64),
    machine: text(''),
    creator: text('rocprof-ts'),
    description: text(description),
    properties: none,
    id,
    snapshots: none,
    thumbnails: none,
    end: [...END_OF_FILE, 0],
  };
  return Uint8Array.from(Object.values(fields).flatMap((bytes) => [...bytes]));
}

/** Tells archives apart, yet is the same whenever one capture is converted. */
function traceId({ launchedAt }: Trace, { hostname, pid, originNs }: Process): Uint8Array {
  return createHash('sha256')
    .update(`${hostname} ${pid} ${originNs} ${launchedAt.getTime()}`)
    .digest()
    .subarray(0, 8);
}
