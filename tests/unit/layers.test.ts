// Imports go one way: down the list in docs/architecture.md, and never in a circle.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';

const source = join(projectRoot, 'src');
const listed = readFileSync(join(projectRoot, 'docs/architecture.md'), 'utf8').matchAll(/^\| `src\/(\w+)`/gm);
const LAYERS = Array.from(listed, ([, name]) => name);
/** The folders of `src/formats` that serve every format. */
const SHARED = ['reading', 'writing', 'rocprofv3', 'sqlite'];

const layerOf = (path: string) => LAYERS.indexOf(path.split('/')[0]);
const formatOf = (path: string) => /^formats\/([\w-]+)\//.exec(path)?.[1];

const imports = readdirSync(source, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.ts'))
  .flatMap((file) =>
    Array.from(
      readFileSync(join(source, file), 'utf8').matchAll(/(from |import\()'(\.[^']+)'/g),
      ([, how, path]) => ({
        from: file.replace(/\.ts$/, ''),
        to: join(dirname(file), path),
        isLazy: how !== 'from ',
      }),
    ),
  )
  .filter(({ to }) => !to.startsWith('..'));

test('the list has every entry of src', () => {
  expect([...LAYERS].sort()).toEqual(readdirSync(source).sort());
});

test('no file imports from a folder above its own', () => {
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(({ from, to }) => layerOf(to) < layerOf(from))).toEqual([]);
});

test('no format imports from another', () => {
  const isOwn = (format?: string) => format !== undefined && !SHARED.includes(format);
  const crossing = imports.filter(({ from, to }) => {
    const [importer, imported] = [from, to].map(formatOf);
    return isOwn(importer) && isOwn(imported) && importer !== imported;
  });
  expect(crossing).toEqual([]);
});

// A registry loads its entries with `import()`, once it is itself loaded, so they may import it.
test('no imports go in a circle, even those of types', () => {
  const cleared = new Set<string>();
  const circles: string[] = [];
  function visit(file: string, path: string[]): void {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (path.includes(file) || cleared.has(file)) return;
    for (const { from, to, isLazy } of imports)
      if (!isLazy && [file, `${file}/index`].includes(from)) visit(to, [...path, file]);
    cleared.add(file);
  }
  for (const { from } of imports) visit(from, []);
  expect(circles).toEqual([]);
});
