// The report's rules weigh shares of time, which a busy host distorts, so tests judge real records on an ideal clock.
import { onTestFinished } from 'vitest';
import { runsOf } from '../../../src/analysis/runs.js';
import { openCapture } from '../../../src/capture/open.js';
import { analyse } from '../../../src/report/analyse.js';
import { tempFolder } from '../temp.js';
import { type Pace, retimed } from './retimed.js';

export function retimedFindings(capturePath: string, pace: Pace) {
  const capture = openCapture(capturePath);
  onTestFinished(capture.close);
  const naming = { mangled: false, truncate: false, rename: false };
  return analyse(runsOf(retimed(capture, pace)), naming, tempFolder()).report.findings;
}
