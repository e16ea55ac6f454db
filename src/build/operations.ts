// Run by the build: encodes the table of operations once, for every capture to begin with.
import { writeFileSync } from 'node:fs';
import { catalog } from '../api/catalog';
import { encodeOperations } from '../capture/metadata';
import { ENCODED_OPERATIONS } from '../paths';

writeFileSync(ENCODED_OPERATIONS, encodeOperations(catalog()));
