// The pages of a capture of limited size. native/protocol/capture_file.h explains them.
import {
  cellsIn,
  MAX_PAYLOAD_BYTES,
  PAGE_HEADER_PAYLOAD_BYTES,
  PAGING_BYTES,
  PageCell,
  PagingCell,
  wideAt,
} from './layout';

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
  const [first, pageBytes] = [wideAt(cells, PagingCell.First), wideAt(cells, PagingCell.PageBytes)];
  const isAligned = first % 8 === 0 && pageBytes % 8 === 0;
  return isAligned && pageBytes >= MIN_PAGE_BYTES && pageBytes <= MAX_PAYLOAD_BYTES
    ? { first, pageBytes }
    : undefined;
}

export function parsePageHeader(payload: Buffer): PageHeader | undefined {
  if (payload.length < PAGE_HEADER_PAYLOAD_BYTES) return undefined;
  const cells = cellsIn(payload);
  return {
    sequence: wideAt(cells, PageCell.Sequence),
    used: wideAt(cells, PageCell.Used),
    holdsNames: cells[PageCell.HoldsNames] !== 0,
    maxBytes: wideAt(cells, PageCell.MaxBytes),
    lostPosition: wideAt(cells, PageCell.LostPosition),
    lostStamp: cells.slice(PageCell.LostStamp, PageCell.LostStamp + 2),
    lostNames: wideAt(cells, PageCell.LostNames),
  };
}

/** Whether `header` tells more of a flight recorder than `known` does. A snapshot of any other run has no size. */
export function isLater(header: PageHeader, known: PageHeader | undefined): boolean {
  if (!known) return header.maxBytes > 0;
  return header.lostPosition > known.lostPosition || header.lostNames > known.lostNames;
}

/** Clears a header's `lostPosition` and `lostStamp`. */
export function forgetLostEvents(payload: Buffer): void {
  cellsIn(payload).fill(0, PageCell.LostPosition, PageCell.LostNames);
}
