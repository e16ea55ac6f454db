// Calls every function that a runtime exports, and compares what was kept with what was passed.
import { expect, test } from 'vitest';
import { argumentLayout } from '../../../src/model/arguments.js';
import type { ApiFunction } from '../../../src/model/catalog/catalog.js';
import { callbackFunctions } from '../../../src/model/catalog/hip-callback.js';
import { type CapturedCall, capturedCalls, hasDispatchTable } from '../../support/captured-calls.js';
import { functionsDeclared, HIP_TABLES, includeFolder } from '../../support/checks/headers.js';
import { buildApp, type Runtime, runtimesWithCallback, trace, untraced } from '../../support/index.js';

const MANGLED = {
  hipExtModuleLaunchKernel:
    '_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j',
  hipHccModuleLaunchKernel:
    '_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_',
};

function exportOf({ name }: ApiFunction, { version }: Runtime): string {
  const renamed: Record<string, string> = version.startsWith('5.')
    ? { ...MANGLED, hipGetDevicePropertiesR0000: 'hipGetDeviceProperties' }
    : { ...MANGLED, hipChooseDevice: 'hipChooseDeviceR0600' };
  return renamed[name] ?? name;
}

/** The arguments of a record, as the program prints its own. */
function spelled(call: CapturedCall, member: ApiFunction, printed: string[]): string[] | undefined {
  const { offsets } = argumentLayout(member);
  return call.arguments?.map(({ parameter: { type }, value }, index) => {
    const [address, text] = printed[index].split('=');
    if (type.kind === 'text') return `${address}=${value}`;
    const hex = call.bytes.toString('hex', offsets[index], offsets[index] + type.bytes);
    return text ? `${hex}=${text}` : hex;
  });
}

test.each(runtimesWithCallback)('HIP $version: every argument of every function', async (runtime) => {
  const headers = Number.parseInt(runtime.version, 10) < 7 ? 'hip-headers' : 'hip-7';
  const functions = functionsDeclared(headers, HIP_TABLES).filter(
    ({ table, name }) => table === 'hip' || name.endsWith('CallConfiguration'),
  );
  const byExport = new Map(functions.map((member) => [exportOf(member, runtime), member]));
  const list = [...byExport].map(([exported, { name }]) => `F(${exported},${name})`).join('');
  const app = await buildApp('every_function', {
    runtime,
    link: ['roctx'],
    flags: ['-O0', '-w', `-I${includeFolder(headers)}`, `-DFUNCTIONS=${list}`],
  });
  const options = { runtime, env: { HIP_VISIBLE_DEVICES: '-1' } };
  const run = await trace(['--hip-trace', '--marker-trace', '-f', 'capture'], [app], options);
  expect(run.exitCode, run.stderr).toBe(0);
  const crashes = (stdout: string) => stdout.match(/^\w+(?=.*\ncrashed)/gm);
  expect(crashes(run.stdout)).toEqual(crashes((await untraced([app], options)).stdout));

  const calls = capturedCalls(run);
  const lines = run.stdout
    .replace(/.*\ncrashed\n/g, '')
    .trimEnd()
    .split('\n');
  expect(lines.length).toBeGreaterThan(400);
  const seen = new Set<string>();
  const unseen: string[] = [];
  for (const [exported, ...printed] of lines.map((line) => line.split(' '))) {
    const member = byExport.get(exported) as ApiFunction;
    const call =
      calls[calls.findIndex(({ operation, name }) => operation === 'roctxMarkA' && name === exported) + 1];
    if (!call || call.operation === 'roctxMarkA') {
      unseen.push(member.name);
      continue;
    }
    seen.add(call.name);
    expect(call.name).toBe(hasDispatchTable(runtime) ? member.name : member.name.replace('_spt', ''));
    expect(spelled(call, member, printed), member.name).toEqual(printed);
  }

  if (hasDispatchTable(runtime)) return expect(unseen).toEqual([]);
  const neverReported = /Tex|GetError|^hip(ApiName|KernelNameRefByPtr|CreateChannelDesc|GetStreamDeviceId)$/;
  expect(unseen.filter((name) => !neverReported.test(name))).toEqual([]);
  // No layout may rest on a header alone.
  const release = runtime.version.startsWith('5.') ? '5.7' : '6.0';
  const unchecked = callbackFunctions().filter((it) => it.offsets[release] && !seen.has(it.function.name));
  expect(unchecked.map(({ name }) => name)).toEqual([]);
});
