// --kokkos-trace on Debian's Kokkos, which has only the host backend.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildApp, trace } from '../../support/index.js';
import { unpacked } from '../../support/toolchain.js';

function program(): Promise<string> {
  const prefix = unpacked('kokkos');
  const libraries = join(prefix, 'lib/x86_64-linux-gnu');
  return buildApp('kokkos', {
    link: ['hip'],
    flags: ['-O0', '-isystem', join(prefix, 'include/trilinos')],
    linkFlags: [`-L${libraries}`, `-Wl,-rpath,${libraries}`, '-ltrilinos_kokkoscore'],
  });
}

test('kernels, regions, sections and events become markers, and name the GPU kernels', async () => {
  const run = await trace(['--kokkos-trace', '--kernel-trace'], [await program()]);
  expect([run.exitCode, run.stdout], run.stderr).toEqual([0, '45\n']);
  expect(run.stderr).toContain('complete: no record was lost');
  const markers = run.csv('marker_api_trace').sort((a, b) => Number(a.Start_Timestamp - b.Start_Timestamp));
  const round = ['section', 'step', 'clear', 'sum', 'prefix'];
  expect(markers.map((row) => row.Function)).toEqual([...round, ...round, ...round, 'done']);
  const [section, step, clear, sum, prefix] = markers;
  const moments = [
    clear.End_Timestamp,
    section.End_Timestamp,
    sum.Start_Timestamp,
    prefix.End_Timestamp,
    step.End_Timestamp,
  ];
  expect(moments).toEqual(moments.toSorted((a, b) => Number(a - b)));
  expect(run.csv('kernel_trace').map((row) => row.Kernel_Name)).toEqual(['clear', 'clear', 'clear']);
});

test('renaming can be turned off, and a region chosen', async () => {
  const flags = ['--kokkos-trace', '--kernel-trace', '--kernel-rename=no', '--capture-range', 'step:2'];
  const run = await trace(flags, [await program()]);
  expect(run.csv('kernel_trace').map((row) => row.Kernel_Name)).toEqual([
    expect.stringMatching(/^__amd_rocclr_fill/),
  ]);
});

test('Kokkos gets no tool unless asked, and another tool is not displaced', async () => {
  const plain = await trace(['-s'], [await program()]);
  expect(plain.exitCode).toBe(0);
  expect(plain.files().filter((name) => name.includes('marker'))).toEqual([]);
  const refused = await trace(['--kokkos-trace'], [await program()], {
    env: { KOKKOS_TOOLS_LIBS: 'libtimer.so' },
  });
  expect(refused.stderr).toContain('KOKKOS_TOOLS_LIBS names a tool');
  expect([refused.exitCode === 0, refused.stdout, refused.files()]).toEqual([false, '', []]);
});
