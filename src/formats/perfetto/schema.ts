import { join } from 'node:path';
import protobuf from 'protobufjs';
import { SCHEMAS } from '../../base/paths';

const schema = protobuf.loadSync(join(SCHEMAS, 'perfetto.proto'));

export const TRACE = schema.lookupType('Trace');
const TRACK_EVENT = schema.lookupType('TrackEvent');

/** One packet, framed as a field of `Trace`. For what is rare: events are laid directly. */
export function encodePacket(packet: object): Uint8Array {
  return TRACE.encode(TRACE.fromObject({ packet: [packet] })).finish();
}

/** Fields to lay inside a `TrackEvent`. */
export function encodeEventFields(fields: object): Uint8Array {
  return TRACK_EVENT.encode(fields).finish();
}
