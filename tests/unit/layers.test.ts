// Imports go one way: down the list in docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';

const listed = readFileSync(join(projectRoot, 'docs/architecture.md'), 'utf8').matchAll(
  /^\| `src\/([\w-]+)/gm,
);
const LAYERS = Array.from(listed, ([, name]) => name);
/** Any file may use these, and they use nothing. */
const BASICS = ['errors', 'paths', 'memoized', '..'];

const layerOf = (path: string) => path.split('/')[0].replace(/\.ts$/, '');
const formatOf = (path: string) => /^formats\/[\w-]+/.exec(path)?.[0];

test('no file imports from a folder above its own, or from another format', () => {
  const source = join(projectRoot, 'src');
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  );
  const imports = files.flatMap((file) =>
    Array.from(
      readFileSync(join(source, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g),
      ([, path]) => [file, join(dirname(file), path)],
    ),
  );
  const wrong = imports.filter(([from, to]) => {
    if (BASICS.includes(layerOf(to))) return false;
    const [above, below] = [from, to].map((path) => LAYERS.indexOf(layerOf(path)));
    return above < 0 || below < above || (formatOf(from) && formatOf(to) && formatOf(from) !== formatOf(to));
  });
  expect(imports.length).toBeGreaterThan(500);
  expect(wrong).toEqual([]);
});
