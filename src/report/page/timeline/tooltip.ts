import { percentText, timeText } from '../../../base/text/units';
import { element, placeTooltip } from '../dom';
import type { Slice } from './scene';

function factsOf(slice: Slice): string[] {
  const { start, end, label, detail, count, busyShare, linked } = slice;
  const [kind, , , family = kind] = label;
  const when = `${timeText(end - start)}, from ${timeText(start)}`;
  if (count > 1)
    return [`The longest of ${count} merged records`, `Together ${when}, ${percentText(busyShare)} busy`];
  const facts = [when, detail ? `${family}, ${detail}` : family];
  if (!linked) return facts;
  const [launch, first] = linked;
  if (slice !== launch)
    return [...facts, `Launched by ${launch.label[1]}, ${timeText(start - launch.start)} earlier`];
  const more = linked.length > 2 ? ` and ${linked.length - 2} more` : '';
  return [...facts, `Launched ${first.label[2] ?? first.label[1]}${more}`];
}

export function showTooltip(tooltip: HTMLElement, slice: Slice, event: MouseEvent): void {
  const [, name, short = name] = slice.label;
  tooltip.replaceChildren(
    element('b', 'name', short),
    ...factsOf(slice).map((fact) => element('p', '', fact)),
    ...(short === name ? [] : [element('p', 'name hint', name)]),
  );
  placeTooltip(tooltip, event);
}
