import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ByteWriter } from '../../../src/base/bytes/byte-writer';
import { TimestampPrinter } from '../../../src/base/bytes/decimal';
import { Phrase, PhraseCache } from '../../../src/base/bytes/phrase';
import { OutputFiles } from '../../../src/base/files/output-files';
import { awkwardText, SEEDED } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const scratch = `${tempFolder()}/scratch`;

function sentTo(use: (fd: number) => void): Buffer {
  const fd = openSync(scratch, 'w');
  use(fd);
  closeSync(fd);
  return readFileSync(scratch);
}

/** The buffer is tiny, so that every method meets its end. */
function laid(fill: (out: ByteWriter) => void): Buffer {
  return sentTo((fd) => {
    const out = new ByteWriter(fd, scratch, 40);
    fill(out);
    out.flush();
  });
}

function lines<T>(values: readonly T[], put: (out: ByteWriter, value: T) => void): string[] {
  const bytes = laid((out) => {
    for (const value of values) {
      put(out, value);
      out.byte(0x0a);
    }
  });
  return bytes.toString().split('\n').slice(0, -1);
}

const EDGES = Array.from({ length: 16 }, (_, power) => [10 ** power - 1, 10 ** power, 9 * 10 ** power - 1])
  .flat()
  .concat(2 ** 31, 2 ** 32, Number.MAX_SAFE_INTEGER);

describe('numbers', () => {
  test('integers of every length and sign', () => {
    const values = [...EDGES, ...EDGES.map((value) => -value), ...fc.sample(fc.maxSafeInteger(), SEEDED)];
    expect(lines(values, (out, value) => out.integer(value))).toEqual(values.map(String));
  });

  test('timestamps are exact, in any order and above 2^53', () => {
    const origins = fc.oneof(
      fc.bigInt(0n, 2n ** 64n - 2n ** 53n),
      fc.constantFrom(2n ** 53n, 10n ** 19n - 1n, ...EDGES.map(BigInt)),
    );
    const offsets = fc.array(fc.oneof(fc.nat(3e8), fc.maxSafeNat(), fc.constantFrom(...EDGES)), {
      size: 'large',
    });
    const property = fc.property(origins, offsets, (origin, offsets) => {
      const printer = new TimestampPrinter(origin);
      expect(lines(offsets, (out, offset) => out.timestamp(printer, offset))).toEqual(
        offsets.map((offset) => String(origin + BigInt(offset))),
      );
    });
    fc.assert(property, SEEDED);
  });

  test('an unknown value lays nothing', () => {
    expect(laid((out) => out.integer(Number.NaN))).toHaveLength(0);
    expect(laid((out) => out.timestamp(new TimestampPrinter(10n ** 12n), Number.NaN))).toHaveLength(0);
  });
});

describe('ByteWriter', () => {
  test('texts, bytes and phrases arrive whole, also when larger than the buffer', () => {
    const nans = Uint8Array.from([1, 0, 0, 0, 0, 0, 0xf0, 0x7f, ...new Array(9).fill(0xff)]);
    const pieces = fc.array(fc.oneof(awkwardText, fc.uint8Array({ size: 'medium' }), fc.constant(nans)));
    const property = fc.property(pieces, (pieces) => {
      const expected = Buffer.concat(pieces.flatMap((piece) => [Buffer.from(piece), Buffer.from(piece)]));
      const phrase = new Phrase();
      const actual = laid((out) => {
        for (const piece of pieces) {
          if (typeof piece === 'string') out.text(piece);
          else out.bytes(piece);
          phrase.set(piece);
          out.phrase(phrase);
        }
        expect(out.size).toBe(expected.length);
      });
      expect(actual.toString('hex')).toBe(expected.toString('hex'));
    });
    fc.assert(property, SEEDED);
  });

  test('keys that share a slot of the cache keep their own phrases', () => {
    const cache = new PhraseCache((key, variant) => `${key}/${variant}`);
    const keys = ['1/0', `${2 ** 20 + 1}/0`, '1/0', '1/7', `${2 ** 32 + 1}/7`, '0/0', 'NaN/0'];
    const phraseOf = ([key, variant]: number[]): Phrase => cache.get(key, variant);
    expect(lines(keys, (out, key) => out.phrase(phraseOf(key.split('/').map(Number))))).toEqual(keys);
  });

  test('waits for the reader of a full non-blocking pipe', async () => {
    const folder = tempFolder();
    execFileSync('mkfifo', [`${folder}/pipe`]);
    const fd = openSync(`${folder}/pipe`, constants.O_RDWR | constants.O_NONBLOCK);
    const text = Array.from({ length: 100_000 }, (_, i) => i).join();
    const reader = spawn('sh', ['-c', `sleep 0.05; head -c ${text.length} pipe > copy`], { cwd: folder });
    OutputFiles.stream(fd).write('big', (out) => out.text(text));
    await once(reader, 'exit');
    closeSync(fd);
    expect(readFileSync(`${folder}/copy`, 'utf8')).toBe(text);
  });
});

describe('OutputFiles', () => {
  test('makes folders, and shows a file only when whole', () => {
    const folder = `${tempFolder()}/a/b`;
    const files = new OutputFiles(`${folder}/run`);
    files.write('outer.txt', (outer) => {
      outer.text('outer');
      outer.flush();
      files.write('inner.txt', (inner) => inner.text('inner'));
      expect(readdirSync(folder).filter((name) => !name.startsWith('.'))).toEqual(['run_inner.txt']);
    });
    expect(files.written).toEqual([`${folder}/run_inner.txt`, `${folder}/run_outer.txt`]);
    expect(files.written.map((path) => readFileSync(path, 'utf8'))).toEqual(['inner', 'outer']);
    expect(readdirSync(folder)).toHaveLength(2);
  });

  test('a failure keeps the old file, and leaves no temporary or descriptor', () => {
    const folder = tempFolder();
    writeFileSync(`${folder}/run_a`, 'old');
    const descriptors = readdirSync('/proc/self/fd').length;
    const files = new OutputFiles(`${folder}/run`);
    const fail = (): never => {
      throw new Error('no more records');
    };
    expect(() => files.write('a', () => files.write('b', fail))).toThrow(
      new RegExp(`^cannot write ${folder}/run_b: no more records$`),
    );
    expect(readdirSync(folder)).toEqual(['run_a']);
    expect(readFileSync(`${folder}/run_a`, 'utf8')).toBe('old');
    expect(readdirSync('/proc/self/fd')).toHaveLength(descriptors);
    expect(files.written).toEqual([]);
  });

  test('errors name the file and the cause', () => {
    const folder = tempFolder();
    writeFileSync(`${folder}/file`, '');
    mkdirSync(`${folder}/run_taken`);
    const writing = (files: OutputFiles, name: string) => () => files.write(name, (out) => out.text('x'));
    expect(writing(new OutputFiles(`${folder}/file/sub/run`), 'a')).toThrow('sub/run_a: not a directory');
    expect(writing(new OutputFiles(`${folder}/run`), 'taken')).toThrow(/run_taken: .* \(EISDIR\)/);
    expect(readdirSync(folder)).toEqual(['file', 'run_taken']);

    const full = openSync('/dev/full', 'w');
    expect(writing(OutputFiles.stream(full), 'a.csv')).toThrow(/a\.csv to .*: no space left on device/);
    closeSync(full);
  });

  test('files that are open at once do not mix on a stream', () => {
    const sent = sentTo((fd) => {
      const files = OutputFiles.stream(fd);
      files.writeAll(['a', 'b'], (outs) => {
        for (const part of [1, 2]) {
          for (const [i, out] of outs.entries()) {
            out.text(`${'ab'[i]}${part} `);
            out.flush();
          }
        }
        files.write('c', (out) => out.text('c '));
      });
      files.write('d', (out) => out.text('d'));
    });
    expect(sent.toString()).toBe('a1 a2 c b1 b2 d');
  });
});
