// Whatever goes into a column, DuckDB reads back.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files';
import { GROUP_ROWS } from '../../../src/formats/parquet/chunk';
import { boolean, type Columns, integer, text } from '../../../src/formats/parquet/columns';
import { type Slice, writeList } from '../../../src/formats/parquet/table-file';
import { SEEDED } from '../../support/made-up/memory-trace';
import { duckdb } from '../../support/readers/duckdb';
import { tempFolder } from '../../support/temp';

const folder = tempFolder();

function readBack(columns: Columns<Slice>, length: number, sql = "FROM 'run_table.parquet'") {
  new OutputFiles(`${folder}/run`).write('table.parquet', (out) => writeList(out, columns, length));
  return duckdb(folder, sql);
}

const cellsOf =
  (cells: readonly number[]) =>
  ({ first, length }: Slice) =>
    Float64Array.from(cells.slice(first, first + length));

test('integers of every width stay exact, on any base and among nulls', async () => {
  const ofWidth = (bits: number, nulls: number) => {
    const value = fc.noBias(fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits))).map(Number);
    const cell = fc.oneof({ arbitrary: value, weight: 3 }, { arbitrary: fc.constant(NaN), weight: nulls });
    return fc.array(cell, { maxLength: 300, size: 'max' });
  };
  const cases = fc.sample(fc.tuple(fc.constantFrom(0n, 2n ** 53n + 1n, 2n ** 62n + 12345n), fc.nat(2)), {
    ...SEEDED,
    numRuns: 54,
  });
  for (const [bits, [base, nulls]] of cases.entries()) {
    const [cells] = fc.sample(ofWidth(bits, nulls), { seed: bits, numRuns: 1 });
    const rows = await readBack({ exact: integer(cellsOf(cells), base) }, cells.length);
    expect(rows.map(({ exact }) => exact)).toEqual(
      cells.map((it) => (Number.isNaN(it) ? null : base + BigInt(it))),
    );
  }
});

test('an address with its top bit set keeps its bits, and can be searched for', async () => {
  const columns = { exact: integer(cellsOf([4096, 2 ** 63 + 4096])) };
  expect(await readBack(columns, 2, "FROM 'run_table.parquet' WHERE exact < 0")).toEqual([
    { exact: 4096n - 2n ** 63n },
  ]);
});

test('texts, flags and constants keep their rows across row groups', async () => {
  const length = 2 * GROUP_ROWS + 5;
  const numbers = cellsOf([...Array(length).keys()]);
  const columns = {
    number: integer(numbers),
    distinct_name: text(numbers, (cell) => `é ${cell}`),
    shared_name: text(numbers, (cell) => ['', 'one', 'two'][cell % 3]),
    flag: boolean(cellsOf(Array.from({ length }, (_, row) => [NaN, 1, 0][row % 3]))),
    fixed: integer<Slice>(-7),
    host: text<Slice>(0, () => 'node'),
    absent: text<Slice>(NaN, () => 'never'),
  };
  const sql = `SELECT count(DISTINCT number) AS right_rows, max(number) AS last FROM 'run_table.parquet'
    WHERE distinct_name = 'é ' || number AND fixed = -7 AND host = 'node' AND absent IS NULL
      AND shared_name IS NOT DISTINCT FROM [NULL, 'one', 'two'][number % 3 + 1]
      AND flag IS NOT DISTINCT FROM [NULL, true, false][number % 3 + 1]`;
  expect(await readBack(columns, length, sql)).toEqual([{ right_rows: length, last: length - 1 }]);
  // A reader skips row groups by their bounds.
  const borders = [GROUP_ROWS - 1, GROUP_ROWS, length - 1];
  for (const number of borders)
    expect(await duckdb(folder, `SELECT number FROM 'run_table.parquet' WHERE number = ${number}`)).toEqual([
      { number },
    ]);
});
