// Run by the build: encodes the table of operations once, for every capture to begin with.
import { writeFileSync } from 'node:fs';
import { ENCODED_OPERATIONS } from '../src/base/paths';
import { encodeOperations } from '../src/capture/metadata';
import { catalog } from '../src/model/catalog/catalog';

writeFileSync(ENCODED_OPERATIONS, encodeOperations(catalog()));
