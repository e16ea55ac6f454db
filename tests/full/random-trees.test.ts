// The verdict of a random process tree is complete only if the trace has every call, and whenever nothing went wrong.
import { beforeAll, test } from 'vitest';
import { buildApp } from '../support/index.js';
import { checkTree } from '../support/programs/random-trees.js';

let tree: string;
beforeAll(async () => {
  tree = await buildApp('tree', { link: ['roctx'] });
});

const SEEDS = Array.from({ length: 2000 }, (_, index) => index + 1001);

test.concurrent.each(SEEDS)('the tree of seed %i', (seed) => checkTree(tree, seed));
