// The kinds of event that AMD's callback tracing knows, and their operations.
import { closest } from 'fastest-levenshtein';
import { catalog } from '../model/catalog/catalog';
import { kindRows } from '../model/catalog/kinds';
import { TracingError } from './errors';
import { callbackKind } from './sources';
import type { Kind, Operation } from './types';

/** The placeholder with which AMD's enums begin. No event has it. */
const PLACEHOLDER = /(^|_)NONE$/;
const TAKES_MESSAGE = /^roctx(Mark|RangePush|RangeStart|ThreadRange|ProcessRange)A$/;
const MESSAGE = { name: 'message', type: 'const char*' };

let kinds: readonly Kind[] | undefined;

/** Every kind, by number. */
export function listKinds(): readonly Kind[] {
  kinds ??= Object.freeze(
    kindRows()
      .flatMap(({ kind: name, callback: id, operations }) =>
        id ? [Object.freeze({ id, name, operations: operationsOf(name, operations) })] : [],
      )
      .sort((a, b) => a.id - b.id),
  );
  return kinds;
}

/** By number, or by name in any case. */
export function getKind(kind: string | number): Kind {
  const found = find(listKinds(), kind);
  if (found) return found;
  const cure = suggestion(listKinds(), kind) ?? '`rocprof-ts list` names the kinds.';
  throw new TracingError('UNKNOWN_KIND', `there is no tracing kind '${kind}'. ${cure}`);
}

/** An operation of a kind, by number or by name in any case. */
export function getOperation(kind: string | number, operation: string | number): Operation {
  const { name, operations } = getKind(kind);
  const found = find(operations, operation);
  if (found) return found;
  const cure = suggestion(operations, operation) ?? `\`rocprof-ts list ${name}\` names its operations.`;
  throw new TracingError('UNKNOWN_OPERATION', `${name} has no operation '${operation}'. ${cure}`);
}

function operationsOf(kind: string, listed: readonly string[]): readonly Operation[] {
  // A code object's events have fields of their own, and no arguments.
  const functions = kind === 'CODE_OBJECT' ? [] : catalog().filter((member) => callbackKind(member) === kind);
  const names = [...listed];
  for (const { index, name } of functions) names[index] ??= name;
  const operations = names.map((name, id) => {
    const declared = functions.find((member) => member.name === name)?.parameters ?? [];
    const parameters = declared.map(({ name, type }) => ({ name, type: type.name }));
    return Object.freeze({ id, name, parameters: TAKES_MESSAGE.test(name) ? [MESSAGE] : parameters });
  });
  return Object.freeze(operations.filter(({ name }) => !PLACEHOLDER.test(name)));
}

/** An exact name wins, since HIP has some that differ only in case. */
function find<T extends Kind | Operation>(all: readonly T[], wanted: string | number): T | undefined {
  const folded = String(wanted).toLowerCase();
  return (
    all.find(({ id, name }) => name === wanted || String(id) === folded) ??
    all.find(({ name }) => name.toLowerCase() === folded)
  );
}

function suggestion(all: readonly (Kind | Operation)[], wanted: string | number): string | undefined {
  if (typeof wanted !== 'string' || /^\d*$/.test(wanted)) return undefined;
  const names = new Map(all.map(({ name }) => [name.toLowerCase(), name]));
  const folded = wanted.toLowerCase();
  const longer = [...names.keys()].filter((name) => name.startsWith(folded));
  return `Did you mean ${names.get(closest(folded, longer.length > 0 ? longer : [...names.keys()]))}?`;
}
