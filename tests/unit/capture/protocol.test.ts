import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generateProtocol, PROTOCOL_FILE } from '../../../scripts/protocol.js';

test('the reader has the numbers of the C++ headers; if not, run `npm run protocol`', () => {
  expect(readFileSync(PROTOCOL_FILE, 'utf8')).toBe(generateProtocol());
});
