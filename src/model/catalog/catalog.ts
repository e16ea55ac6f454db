import { memoized } from '../../base/memoized';
import type { Domain, Operation, Parameter, ValueKind, ValueType } from '../operation';
import { readRows } from './tsv';

/** A row of the tables under schemas/api, whose README explains the columns. */
export interface ApiFunction extends Operation {
  /** The dispatch table, or the group of markers, that it belongs to. */
  readonly table: string;
  readonly since: string;
  /** False where the tracer's hook is written by hand, or where the signature is not known. */
  readonly generated: boolean;
}

enum Cell {
  Table,
  Slot,
  Name,
  Since,
  Returns,
  Parameters,
}

const KINDS: Readonly<Record<string, ValueKind>> = {
  i: 'signed',
  u: 'unsigned',
  f: 'float',
  e: 'enum',
  s: 'struct',
};
const OUTPUT = 'out.';
const UNKNOWN_SIGNATURE = '?';

function parseType(name: string, code: string): ValueType {
  if (code === 'void') return { name, kind: 'void', bytes: 0 };
  if (code === 'str') return { name, kind: 'text', bytes: 8 };
  if (code === 'ptr' || code.startsWith(OUTPUT)) return { name, kind: 'pointer', bytes: 8 };
  return { name, kind: KINDS[code[0]], bytes: Number(code.slice(1)) };
}

function parseParameter(text: string): Parameter {
  const [name, typeName, code] = text.split(':');
  const type = parseType(typeName, code);
  if (!code.startsWith(OUTPUT)) return { name, type };
  return { name, type, output: parseType(typeName.slice(0, -1), code.slice(OUTPUT.length)) };
}

function readCatalog(): ApiFunction[] {
  const rowsIn = memoized(readRows);
  // Most parameters and results are declared many times over.
  const parameterOf = memoized(parseParameter);
  const resultOf = memoized((text: string) => parseType(...(text.split(':') as [string, string])));
  return readRows('tables.tsv').flatMap(([table, file, kind, domain, hooks]) =>
    rowsIn(file)
      .filter((row) => row[Cell.Table] === table)
      .map((row): ApiFunction => {
        const known = row[Cell.Returns] !== UNKNOWN_SIGNATURE;
        return {
          name: row[Cell.Name],
          domain: domain as Domain,
          kind,
          index: Number(row[Cell.Slot]),
          returns: resultOf(known ? row[Cell.Returns] : 'void:void'),
          parameters: known && row[Cell.Parameters] ? row[Cell.Parameters].split('|').map(parameterOf) : [],
          table,
          since: row[Cell.Since],
          generated: known && hooks === 'generated',
        };
      }),
  );
}

let loaded: readonly ApiFunction[] | undefined;

/** Everything that can be traced. A function's position here is its id in the tracer's records. */
export function catalog(): readonly ApiFunction[] {
  loaded ??= readCatalog();
  return loaded;
}
