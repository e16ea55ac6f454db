// Debian's real RCCL, and programs that are linked to it.
import { execFileSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheEntry, fill } from '../../setup/cache.mjs';
import { outputOf } from '../../setup/shell.mjs';
import { buildApp } from '../apps.js';
import { newestRuntime } from '../machine.js';
import { unpacked } from '../toolchain.js';
import { handshakeRuntime, withHandshake } from './handshake.js';

const SONAME = 'librccl.so.1';
const TARGET = 'gfx90a';
/** An offload bundle begins with a magic text and a count. Each entry has an offset, a size and a name. */
const MAGIC = '__CLANG_OFFLOAD_BUNDLE__';
const INDEX_BYTES = 4096;
/** The header of a compressed bundle of version 3, before its zstd frame. */
const COMPRESSED_HEADER_BYTES = 32;

/** RCCL stays on loopback, and its buffers small. */
export const RCCL_ENV = {
  NCCL_SOCKET_IFNAME: 'lo',
  NCCL_IB_DISABLE: '1',
  NCCL_RAS_ENABLE: '0',
  NCCL_MAX_NCHANNELS: '2',
  NCCL_BUFFSIZE: '65536',
};

const libraries = () => join(unpacked('rccl'), 'lib/x86_64-linux-gnu');
export const rcclHeaders = () => join(unpacked('rccl'), 'include');

function bundleSection(library: string): { start: number; end: number } {
  const sections = outputOf(['readelf', '--sections', '--wide', library]);
  const [offset, size] = /\.hip_fatbin +\w+ +\w+ (\w+) (\w+)/.exec(sections)?.slice(1) ?? [];
  return { start: Number(`0x${offset}`), end: Number(`0x${offset}`) + Number(`0x${size}`) };
}

/** A plain bundle with only the target's kernels. `read` gives a stretch of the whole one. */
function bundleOfTarget(read: (offset: number, size: number) => Buffer): Buffer {
  const index = read(0, INDEX_BYTES);
  const numberAt = (at: number) => Number(index.readBigUInt64LE(at));
  let at = MAGIC.length + 8;
  for (let left = numberAt(MAGIC.length); left > 0; left--) {
    const entry = index.subarray(at, at + 24 + numberAt(at + 16));
    if (entry.includes(TARGET) && !entry.includes('xnack+')) {
      const head = Buffer.alloc(INDEX_BYTES);
      head.write(MAGIC);
      head.writeBigUInt64LE(1n, MAGIC.length);
      entry.copy(head, MAGIC.length + 8);
      head.writeBigUInt64LE(BigInt(INDEX_BYTES), MAGIC.length + 8);
      return Buffer.concat([head, read(numberAt(at), numberAt(at + 8))]);
    }
    at += entry.length;
  }
  throw new Error(`This RCCL has no kernels for ${TARGET}.`);
}

/** A copy without other GPUs' kernels: HIP would unpack all 1.2 GB of them in every run. */
function slimLibrary(): string {
  const library = join(libraries(), SONAME);
  const folder = cacheEntry('rccl-slim', [library, TARGET]);
  fill(folder, () => {
    mkdirSync(folder);
    const { start, end } = bundleSection(library);
    const bundle = bundleOfTarget((offset, size) => {
      const script = `tail -c +${start + COMPRESSED_HEADER_BYTES + 1} "$0" | zstd -dcqq --long=31 | tail -c +${offset + 1} | head -c ${size}`;
      return execFileSync('sh', ['-c', script, library], { maxBuffer: size });
    });
    const bytes = readFileSync(library);
    // What is left of the section stays a hole in the file.
    const copy = openSync(join(folder, SONAME), 'w');
    writeSync(copy, Buffer.concat([bytes.subarray(0, start), bundle]));
    writeSync(copy, bytes, end, bytes.length - end, end);
    closeSync(copy);
  });
  return join(folder, SONAME);
}

/** With `handshake`, RCCL and HIP offer their tables as AMD's builds do. Otherwise only a scan finds them. */
export async function buildWithRccl(name: string, way: 'scan' | 'handshake'): Promise<string> {
  const header = readFileSync(join(rcclHeaders(), 'rccl/rccl.h'), 'utf8');
  const version = Number(/#define NCCL_VERSION_CODE (\d+)/.exec(header)?.[1]);
  const library = way === 'scan' ? slimLibrary() : await withHandshake(slimLibrary(), version);
  return buildApp(name, {
    runtime: way === 'scan' ? newestRuntime : await handshakeRuntime(),
    link: ['hip'],
    flags: ['-isystem', rcclHeaders()],
    linkFlags: [library, `-Wl,-rpath,${dirname(library)}:${libraries()}`],
  });
}
