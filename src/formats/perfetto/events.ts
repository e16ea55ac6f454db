import { Phrase } from '../../base/bytes/phrase';
import { argumentsOf } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import { isEvent } from '../../model/operation';
import { encodeAnnotations } from './annotations';
import type { Timeline } from './timeline';

/** The arguments of events, as annotations. Events are few, so these wait in memory while the calls are sorted. */
export class EventAnnotations {
  readonly isEvent: readonly boolean[];
  private readonly kept: Phrase[] = [];

  constructor(private readonly timeline: Timeline) {
    this.isEvent = timeline.process.operations.map(isEvent);
  }

  /** Gives the number by which `get` finds them. */
  keep(batch: Batch<'calls'>, row: number): number {
    const { timeline } = this;
    const entries = (argumentsOf(timeline.process, batch, row) ?? []).map(
      ({ parameter: { name }, value }) => {
        if (name === 'agent') return [name, timeline.agentWords(Number(value)).id];
        return [name, typeof value === 'string' ? value : Number(value)];
      },
    );
    return this.kept.push(new Phrase(encodeAnnotations(Object.fromEntries(entries)))) - 1;
  }

  get(number: number): Phrase {
    return this.kept[number];
  }
}
