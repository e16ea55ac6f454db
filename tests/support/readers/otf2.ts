// Reads OTF2 through libotf2's own tools. They pass disorder and unpaired events in silence, so this checks.
import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { execa } from 'execa';
import { PATIENCE_MS } from '../patience.js';

/** On a cut file, the readers never end. */
/** Another Python on the path would lack Debian's module. */
const PYTHON = '/usr/bin/python3';

/** An Enter and its Leave. */
export interface Otf2Span {
  readonly location: string;
  readonly category: string;
  readonly name: string;
  readonly start: bigint;
  readonly end: bigint;
  /** How many spans of its location enclose it. */
  readonly depth: number;
  /** The other attributes, which only MPI's calls have. */
  readonly values?: Record<string, string>;
}

export interface Otf2Location {
  readonly name: string;
  readonly type: string;
  readonly group: string;
  readonly groupType: string;
  /** The class and name of its group's node in the system tree. */
  readonly node: string;
}

export interface Otf2Archive {
  readonly clock: { readonly ticksPerSecond: number; readonly offset: string; readonly length: number };
  readonly regions: readonly { readonly name: string; readonly role: string; readonly paradigm: string }[];
  readonly locations: readonly Otf2Location[];
  /** Location by location, in the order of entry. */
  readonly spans: readonly Otf2Span[];
}

type Event = [type: string, time: string, region: number, attributes: Record<string, string>];
type DumpedLocation = Otf2Location & { declaredEvents: number; events: Event[] };
type Dump = Pick<Otf2Archive, 'clock' | 'regions'> & { locations: DumpedLocation[] };

/** The readers keep a file open for each location. */
async function quietly(command: string[]): Promise<string> {
  const words = ['-c', 'ulimit -n "$(ulimit -Hn)"; exec "$@"', 'sh', ...command];
  const { stdout, stderr } = await execa('sh', words, { timeout: PATIENCE_MS, maxBuffer: 2 ** 29 });
  strictEqual(stderr, '');
  return stdout;
}

/** What `otf2-print` prints. Any warning is an error. */
export function printOtf2(anchor: string, ...flags: string[]): Promise<string> {
  return quietly(['otf2-print', '-Werror', ...flags, anchor]);
}

/** Throws unless both readers accept the archive, and every location is ordered and properly nested. */
export async function readOtf2(anchor: string): Promise<Otf2Archive> {
  return (await readOtf2Archives([anchor]))[0];
}

/** The same for many, starting Python once. */
export async function readOtf2Archives(anchors: readonly string[]): Promise<Otf2Archive[]> {
  for (const anchor of anchors) await printOtf2(anchor, '--silent');
  const lines = await quietly([PYTHON, join(import.meta.dirname, 'otf2_dump.py'), ...anchors]);
  return lines.split('\n').map((line) => {
    const { clock, regions, locations }: Dump = JSON.parse(line);
    return {
      clock,
      regions,
      locations: locations.map(({ declaredEvents, events, ...location }) => location),
      spans: locations.flatMap((location) => pair(location, regions)),
    };
  });
}

function pair(
  { name: location, declaredEvents, events }: DumpedLocation,
  regions: Dump['regions'],
): Otf2Span[] {
  strictEqual(events.length, declaredEvents, `${location} declares another number of events`);
  const spans: (Otf2Span & { end: bigint })[] = [];
  const open: { region: number; span: { end: bigint } }[] = [];
  let now = 0n;
  for (const [type, text, region, attributes] of events) {
    ok(BigInt(text) >= now, `time runs backwards on ${location}`);
    now = BigInt(text);
    if (type === 'Enter') {
      const { category, ...values } = attributes;
      if (category !== 'mpi_api') deepStrictEqual(Object.keys(attributes), ['category']);
      const { name } = regions[region];
      const span = {
        location,
        category,
        name,
        start: now,
        end: now,
        depth: open.length,
        ...(category === 'mpi_api' && { values }),
      };
      spans.push(span);
      open.push({ region, span });
    } else {
      deepStrictEqual([type, attributes], ['Leave', {}]);
      const innermost = open.pop();
      ok(innermost?.region === region, `${location} leaves a region that is not the innermost`);
      innermost.span.end = now;
    }
  }
  strictEqual(open.length, 0, `${location} never leaves a region`);
  return spans;
}
