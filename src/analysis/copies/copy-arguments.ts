// What the arguments of a HIP function say of the copy that it makes.
import { argumentLayout } from '../../model/arguments';
import type { Operation } from '../../model/operation';

/**
 * A copy's source or destination is an index into `Process.agents`. If the agent is unknown, it is one of these, or
 * NaN.
 */
export enum Side {
  Host = -1,
  Device = -2,
}

interface AskedEnd {
  /** The `Side` that the call names for this end, or NaN. HIP itself goes by the address. */
  readonly side: number;
  /** NaN for a symbol or an array. */
  readonly address: number;
}

interface AskedCopy {
  readonly bytes: number;
  readonly ends: readonly [source: AskedEnd, destination: AskedEnd];
}

type CopyReader = (bytes: Buffer, at: number, size: number) => AskedCopy | undefined;

const { Host, Device } = Side;
/** By `hipMemcpyKind`. 4 is the default, which says nothing, and 1024 is DeviceToDeviceNoCU. */
const KINDS: Readonly<Partial<Record<number, readonly Side[]>>> = {
  0: [Host, Host],
  1: [Host, Device],
  2: [Device, Host],
  3: [Device, Device],
  1024: [Device, Device],
};
const ENDS = [
  { parameter: /^src(Host|Device)?$/, onHost: /Hto/, onDevice: /[DA]to|Peer|From|ArrayTo/ },
  { parameter: /^dst(Host|Device)?$/, onHost: /toH/, onDevice: /to[DA]|Peer|To/ },
];

/** Undefined for a function that is no copy, or whose copy lies behind a pointer, as with 3D copies and batches. */
export function copyReader(operation: Operation): CopyReader | undefined {
  const { domain, name, parameters } = operation;
  if (domain !== 'HIP_API' || !/^hipMemcpy(?!.*Batch)/.test(name)) return undefined;
  const layout = argumentLayout(operation);
  const offsetOf = (pattern: RegExp): number | undefined =>
    layout.offsets[parameters.findIndex((it) => pattern.test(it.name) && !/Array/.test(it.type.name))];
  const [width, height, kind] = [/^(sizeBytes|ByteCount|count|width)$/, /^height$/, /^kind$/].map(offsetOf);
  if (width === undefined) return undefined;
  const [source, destination] = ENDS.map(({ parameter, onHost, onDevice }) => ({
    offset: offsetOf(parameter),
    side: onHost.test(name) ? Host : onDevice.test(name) ? Device : undefined,
  }));
  return (bytes, at, size) => {
    if (size !== layout.size) return undefined;
    const word = (offset: number): number => Number(bytes.readBigUInt64LE(at + offset));
    const sides = kind === undefined ? undefined : KINDS[bytes.readUInt32LE(at + kind)];
    const endOf = ({ offset, side }: typeof source, index: number): AskedEnd => ({
      side: side ?? sides?.[index] ?? Number.NaN,
      address: offset === undefined ? Number.NaN : word(offset),
    });
    return {
      bytes: word(width) * (height === undefined ? 1 : word(height)),
      ends: [endOf(source, 0), endOf(destination, 1)],
    };
  };
}
