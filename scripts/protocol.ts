// Gives TypeScript the numbers of native/protocol. The compiler works them out, so they stand only in the headers.
// `npm run protocol` writes the result, which is kept in git so that the source can be checked without a build.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const HEADERS = ['capture_file.h', 'records.h', 'shared_memory.h'];
export const PROTOCOL_FILE = join(ROOT, 'src/capture/journal/protocol.ts');

/** A C++ expression for each name. */
type Members = Record<string, string>;

const headers = HEADERS.map((name) => readFileSync(join(ROOT, 'native/protocol', name), 'utf8'))
  .join('')
  .replace(/\/\/.*/g, '');

/** All the enumerators of a C++ enum, without their `k`. */
function enumerators(type: string): Members {
  const body = new RegExp(`enum (?:class )?${type} :[^{]*{([^}]*)}`).exec(headers)?.[1];
  if (!body) throw new Error(`native/protocol has no enum ${type}`);
  return Object.fromEntries(
    [...body.matchAll(/\bk(\w+)\s*=/g)].map(([, name]) => [name, `${type}::k${name}`]),
  );
}

const pascalCase = (field: string): string =>
  field.replace(/.*\./, '').replace(/(?:^|_)(\w)/g, (_, first) => first.toUpperCase());

/** Each field is its path in the struct, after `Name=` if that is not the path's last word. */
function offsets(type: string, fields: string, unit: number): Members {
  return Object.fromEntries(
    fields.split(/\s+/).map((field) => {
      const [name, path] = field.includes('=') ? field.split('=') : [pascalCase(field), field];
      return [name, `offsetof(${type}, ${path}) / ${unit}`];
    }),
  );
}

const cells = (type: string, fields: string): Members => offsets(type, fields, 4);
/** For bit-fields, which have no offset of their own. */
const cellAfter = (type: string, field: string): string => `offsetof(${type}, ${field}) / 4 + 1`;
const size = (type: string): string => `sizeof(${type}) / 4`;

const CONSTANTS: Members = {
  FILE_HEADER_BYTES: 'sizeof(FileHeader)',
  BLOCK_MAGIC: 'BlockHeader{}.magic',
  BLOCK_HEADER_BYTES: 'sizeof(BlockHeader)',
  MAX_PAYLOAD_BYTES: 'kRingBytes',
  ENDS_WITH_STACK: 'kEndsWithStack << 16',
  PAGING_BYTES: 'sizeof(Paging)',
  PAGE_HEADER_PAYLOAD_BYTES: 'sizeof(PageHeader)',
};

const ENUMS: Record<string, Members> = {
  ...Object.fromEntries(
    [
      'BlockType',
      'LossCause',
      'Mode',
      'RecordType',
      'Named',
      'Unseen',
      'Leaving',
      'Hooking',
      'HostMemory',
      'Shortage',
      'FrameKind',
      'StackNote',
    ].map((type) => [type, enumerators(type)]),
  ),
  FactType: enumerators('Fact'),
  BlockField: offsets('BlockHeader', 'checksum type bytes origin.process origin.pid origin.thread', 1),
  PagingCell: cells('Paging', 'first page_bytes'),
  PageCell: cells(
    'PageHeader',
    `sequence used holds_names max_bytes
     LostPosition=overwritten.position LostStamp=overwritten.ticks LostNames=overwritten.facts`,
  ),
  FactCell: { Numbers: size('FactRecord') },
  CallCell: {
    ...cells(
      'CallRecord',
      'value start end Correlation=correlation_low Ancestor=ancestor_low HighBits=correlation_high place',
    ),
    Arguments: size('CallRecord'),
  },
  WorkCell: {
    ...cells(
      'QueuedWork',
      `agent start end cause.correlation cause.call cause.range cause.range_text cause.thread cause.stream
     cause.graph cause.node id enqueued seen_done`,
    ),
    InHipAndStack: cellAfter('QueuedWork', 'cause.node'),
  },
  DispatchCell: cells('DispatchRecord', 'queue kernel grid workgroup private_bytes group_bytes Size=copy'),
  KernelCopyCell: {
    ...cells('DispatchRecord', 'copy.bytes copy.source_agent copy.destination_agent copy.host_memory'),
    Size: size('DispatchRecord'),
  },
  CopyCell: {
    ...cells('CopyRecord', 'bytes source destination source_agent host_memory'),
    Size: size('CopyRecord'),
  },
  MemoryCell: { ...cells('MemoryRecord', 'ancestor address bytes queue flags'), Size: size('MemoryRecord') },
  LaunchedCell: {
    ...cells('LaunchedRecord', 'kernel id enqueued correlation thread stream range_text'),
    InRangeAndStack: cellAfter('LaunchedRecord', 'stream'),
    Size: size('LaunchedRecord'),
  },
  FrameCell: { ...cells('Frame', 'start correlation operation text'), Size: size('Frame') },
};

const printed = (members: Members, before: string, after: string): string[] =>
  Object.entries(members).map(
    ([name, value]) => `printf("${before}${name} = %lu${after}\\n", uint64_t(${value}));`,
  );

const PRINTER = String.raw`#include <cstddef>
#include <cstdio>
${HEADERS.map((name) => `#include "protocol/${name}"`).join('\n')}
using namespace rocprof_ts;
int main() {
puts("// Generated from native/protocol by scripts/protocol.ts. The headers explain all of this.");
puts("// A Cell enum gives a struct's offsets in cells of 32 bits, and BlockField gives them in bytes.\n");
printf("export const FILE_MAGIC = '");
for (const char byte : FileHeader{}.magic) printf(byte < ' ' ? "\\x%02x" : "%c", byte);
puts("';");
${printed(CONSTANTS, 'export const ', ';').join('\n')}
${Object.entries(ENUMS)
  .flatMap(([name, members]) => [
    `puts("\\nexport enum ${name} {");`,
    ...printed(members, '  ', ','),
    'puts("}");',
  ])
  .join('\n')}
}`;

export function generateProtocol(): string {
  const folder = mkdtempSync(join(tmpdir(), 'rocprof-ts-protocol-'));
  const printer = join(folder, 'print');
  try {
    const flags = ['-std=c++17', '-Wno-invalid-offsetof', '-I', join(ROOT, 'native'), '-o', printer];
    execFileSync('g++', [...flags, '-x', 'c++', '-'], { input: PRINTER });
    return execFileSync(printer, { encoding: 'utf8' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === import.meta.filename) writeFileSync(PROTOCOL_FILE, generateProtocol());
