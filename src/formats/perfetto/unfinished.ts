import { Phrase } from '../../base/bytes/phrase';
import { Memo } from '../../base/memo';
import { namesIn } from '../../model/names';
import { TABLE_OF_DOMAIN } from '../../model/operation';
import { encodeAnnotations, Key, putAnnotation, putTime } from './annotations';
import type { ProcessTracks } from './process-tracks';

/**
 * What never ended, as slices that Perfetto draws to the edge of the trace and marks "did not end".
 * They are no records, so they keep to tracks and a category of their own.
 */
export function writeUnfinished(parent: ProcessTracks): void {
  const unfinished = parent.process.unfinished.toSorted((a, b) => a.startNs - b.startNs);
  const names = unfinished.map(({ name }) => name);
  const category = new Phrase(encodeAnnotations({}, 'unfinished'));
  const tracks = new Memo((thread, isCall) => {
    const name = `UNFINISHED ${isCall ? 'CALLS' : 'GPU WORK'} of THREAD ${parent.threadNumber(thread)} (${thread})`;
    return parent.addTrack({ name }, namesIn(names));
  });
  for (const [index, { operation, thread, correlation, startNs, stack = 0 }] of unfinished.entries()) {
    const track = tracks.get(thread, Number(TABLE_OF_DOMAIN[operation.domain] === 'calls'));
    let at = track.begin(startNs, index, 0, stack);
    const { view } = parent.out;
    at = category.put(view, at);
    at = putTime(view, at, Key.begin_ns, parent.clock, startNs);
    at = putAnnotation(view, at, Key.tid, thread);
    track.commitBegin(putAnnotation(view, at, Key.corr_id, correlation));
  }
}
