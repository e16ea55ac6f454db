/** What html.ts puts in a chart's `data-curves`, and page.ts draws. */
export interface PlottedCurves {
  readonly unit: 'share' | 'bytes';
  readonly startNs: number;
  readonly stepNs: number;
  readonly lines: readonly { readonly label: string; readonly values: number[] }[];
}
