import { expect, test, vi } from 'vitest';
import { ScratchFile } from '../../../src/base/files/scratch-file';
import { PagedTable } from '../../../src/store/paged-table';
import { tempFolder } from '../../support/temp';

test('a page is written only when it has changed', () => {
  const table = new PagedTable(1, tempFolder(), 0);
  const ids = Array.from({ length: 20 }, (_, page) => page * 256 + 3);
  const values = () => ids.map((id) => table.cells[table.rowOf(id)]);
  for (const id of ids) table.cells[table.rowOf(id)] = id;
  values();
  const write = vi.spyOn(ScratchFile.prototype, 'write');
  expect(values()).toEqual(ids);
  expect(write).not.toHaveBeenCalled();
  write.mockRestore();
  for (const id of ids) table.cells[table.rowOf(id)] = 0;
  expect(values()).toEqual(ids.map(() => 0));
  table.close();
});

test('two series of ids that keep pace stay in memory', () => {
  const table = new PagedTable(1, tempFolder());
  const ids = Array.from({ length: 1000 }, (_, id) => [id, 2 ** 32 + id]).flat();
  const write = vi.spyOn(ScratchFile.prototype, 'write');
  for (const id of ids) table.cells[table.rowOf(id)] = id;
  expect(ids.map((id) => table.cells[table.rowOf(id)])).toEqual(ids);
  expect(write).not.toHaveBeenCalled();
  write.mockRestore();
  table.close();
});
