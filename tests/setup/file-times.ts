// A Vitest reporter that ends a run of several files with each one's time, the slowest first.
import type { Reporter, TestModule } from 'vitest/node';

function secondsOf(file: TestModule): number {
  const { collectDuration, duration } = file.diagnostic();
  return (collectDuration + duration) / 1000;
}

export default class FileTimes implements Reporter {
  onTestRunEnd(files: readonly TestModule[]): void {
    if (files.length < 2) return;
    for (const file of files.toSorted((a, b) => secondsOf(b) - secondsOf(a)))
      console.log(
        `${secondsOf(file).toFixed(1).padStart(7)} s  ${file.relativeModuleId} (${file.project.name})`,
      );
  }
}
