// The pages of a capture of limited size. native/protocol/capture_file.h explains them.
import { cellsIn, MAX_PAYLOAD_BYTES, wideAt } from './layout';

export const PAGE_HEADER_PAYLOAD_BYTES = 56;
const PAGING_BYTES = 32;
const MIN_PAGE_BYTES = 4096;

export interface Paging {
  readonly first: number;
  readonly pageBytes: number;
}

export interface PageHeader {
  readonly sequence: number;
  readonly used: number;
  readonly holdsNames: boolean;
  readonly maxBytes: number;
  /** The position up to which events are overwritten, the stamp of the latest of them, and the names among them. */
  readonly lostPosition: number;
  readonly lostStamp: Uint32Array;
  readonly lostNames: number;
}

export function parsePaging(payload: Buffer): Paging | undefined {
  if (payload.length < PAGING_BYTES) return undefined;
  const cells = cellsIn(payload);
  const [first, pageBytes] = [wideAt(cells, 2), wideAt(cells, 4)];
  const isAligned = first % 8 === 0 && pageBytes % 8 === 0;
  return isAligned && pageBytes >= MIN_PAGE_BYTES && pageBytes <= MAX_PAYLOAD_BYTES
    ? { first, pageBytes }
    : undefined;
}

export function parsePageHeader(payload: Buffer): PageHeader | undefined {
  if (payload.length < PAGE_HEADER_PAYLOAD_BYTES) return undefined;
  const cells = cellsIn(payload);
  return {
    sequence: wideAt(cells, 0),
    used: wideAt(cells, 2),
    holdsNames: cells[4] !== 0,
    maxBytes: wideAt(cells, 6),
    lostPosition: wideAt(cells, 8),
    lostStamp: cells.slice(10, 12),
    lostNames: wideAt(cells, 12),
  };
}

/** Whether `header` tells of more that is gone than `known` does. */
export function isLater(header: PageHeader, known: PageHeader | undefined): boolean {
  return header.lostPosition > (known?.lostPosition ?? 0) || header.lostNames > (known?.lostNames ?? 0);
}

/** Clears a header's `lostPosition` and `lostStamp`. */
export function forgetLostEvents(payload: Buffer): void {
  cellsIn(payload).fill(0, 8, 12);
}
