// results.json and config.json of real runs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { catalog } from '../../../src/model/catalog/catalog.js';
import { readRows } from '../../../src/model/catalog/tsv.js';
import { projectRoot } from '../../setup/cache.mjs';
import { downloaded } from '../../setup/downloads.mjs';
import { buildApp, type Run, runtimesWithCallback, tempFolder, trace } from '../../support/index.js';
import { namedRecords, type Parsed, readResults } from '../../support/readers/json.js';
import { schemaErrors } from '../../support/readers/json-schema.js';

async function traceJson(flags: string[], program: string): Promise<[Run, Parsed]> {
  const run = await trace([...flags, '-f', 'json', 'csv'], [program]);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(schemaErrors(readFileSync(run.file('results.json'), 'utf8'))).toEqual([]);
  return [run, readResults(run.file('results.json'))];
}

const callsOf = (json: Parsed, name: string) =>
  namedRecords(json, 'hip_api').filter((it) => it.name === name);
const valuesOf = ({ args }: Parsed) => args.map(({ value }: Parsed) => value);

describe('a run with everything traced', () => {
  let run: Run;
  let json: Parsed;
  beforeAll(async () => {
    const program = await buildApp('pipeline', { link: ['hip', 'roctx'] });
    [run, json] = await traceJson(['-s', '--stats', '--output-config', '-o', '%pid%'], program);
  });

  test('its summary has the figures of the statistics files', () => {
    expect(json.summary.map(({ domain }: Parsed) => domain)).toEqual([
      ...['KERNEL_DISPATCH', 'HSA_API', 'HIP_API', 'MEMORY_COPY', 'MEMORY_ALLOCATION'],
    ]);
    const { operations } = json.summary[2].stats;
    const rows = run.csv('hip_api_stats').sort((a, b) => (a.Name < b.Name ? -1 : 1));
    expect(
      operations.map(({ key, value }: Parsed) => [key, value.count, value.sum, value.min, value.max].join()),
    ).toEqual(rows.map((row) => [row.Name, row.Calls, row.TotalDurationNs, row.MinNs, row.MaxNs].join()));
    for (const [i, { value }] of operations.entries())
      expect(value.stddev).toBeCloseTo(Number(rows[i].StdDev), 4);
  });

  test('code is indexed by id, and host functions name their kernels', () => {
    const { code_objects: objects, kernel_symbols: kernels, host_functions: hosts } = json;
    const indexes = (list: Parsed[]) => list.map((_, index) => BigInt(index));
    expect(objects.map((it: Parsed) => it.code_object_id)).toEqual(indexes(objects));
    expect(kernels.map((it: Parsed) => it.kernel_id)).toEqual(indexes(kernels));
    expect(hosts.length).toBeGreaterThan(1);
    for (const host of hosts.slice(1)) {
      expect(host.truncated_host_function_name).toBe(kernels[host.kernel_id].truncated_kernel_name);
    }
    for (const { dispatch_info: info } of json.buffer_records.kernel_dispatch) {
      expect(objects[kernels[info.kernel_id].code_object_id].agent_id).toEqual(info.agent_id);
    }
  });

  test("an agent's packed words are unpacked", () => {
    const rows = run.csv('agent_info');
    expect(json.agents).toHaveLength(rows.length);
    for (const [i, { capability, fw_version, hive_id }] of json.agents.entries()) {
      const word = BigInt(rows[i].Capability);
      // HSA_CAP_DOORBELL_TYPE_TOTALBITS and HSA_CAP_ASIC_REVISION of the driver's kfd_sysfs.h
      expect([capability.DoorbellType, capability.ASICRevision]).toEqual([
        (word >> 12n) & 3n,
        (word >> 22n) & 15n,
      ]);
      expect([fw_version.uCode, hive_id]).toEqual([
        BigInt(rows[i].Fw_Version) & 1023n,
        BigInt(rows[i].Hive_Id),
      ]);
    }
  });

  test('a launch has its arguments and its stream', () => {
    const [launch] = callsOf(json, 'hipLaunchKernel');
    const types = ['PKv', '18rocprofiler_dim3_t', '18rocprofiler_dim3_t', 'PPv', 'm', 'P12ihipStream_t'];
    expect(launch.args.map(({ type }: Parsed) => type)).toEqual(types);
    const { dispatch_info: info, stream_id } = namedRecords(json, 'kernel_dispatch').find(
      ({ name }) => !name.startsWith('__amd'),
    );
    const { x, y, z } = info.workgroup_size;
    expect([launch.args[2].value, launch.stream_id]).toEqual([`{z=${z}, y=${y}, x=${x}}`, stream_id]);
    const streamless = namedRecords(json, 'hip_api').filter(({ name }) =>
      /^__hip|^hipStream(Create|Destroy)/.test(name),
    );
    expect(new Set(streamless.map((it) => it.stream_id.handle))).toEqual(new Set([0n]));
  });

  test('a wide return value is whole', () => {
    const [{ retval }] = callsOf(json, '__hipRegisterFatBinary');
    const [{ args }] = callsOf(json, '__hipRegisterFunction');
    expect(retval.uint64_t_retval).toBe(BigInt(args[0].value));
  });

  test('the metadata and config.json describe the run', () => {
    const { pid, init_time, fini_time, config } = json.metadata;
    expect(config).toMatchObject({ output_file: `${pid}`, raw_output_file: '%pid%', json_output: true });
    const [first] = json.buffer_records.hip_api;
    expect(init_time <= first.start_timestamp && first.end_timestamp <= fini_time).toBe(true);
    const { metadata } = readResults(run.file('config.json'));
    expect(Object.keys(metadata).join()).toBe(
      'pid,init_time,fini_time,config,command,build_spec,profile,environment',
    );
    expect(metadata).toMatchObject({ pid, config: { ...config, stats: true } });
    const traced = Object.keys(metadata.config).filter((key) => key.endsWith('_trace'));
    const off = traced.filter((key) => !metadata.config[key]);
    expect(off.sort()).toEqual(['code_object_trace', 'mpi_api_trace', 'runtime_init_trace']);
  });
});

test('arguments and outputs are what the program passed and got', async () => {
  const [run, json] = await traceJson(['--hip-trace'], await buildApp('arguments', { link: ['hip'] }));
  const { memory, stream, elapsed, seen } = JSON.parse(run.stdout);
  const [granted, refused, nowhere] = callsOf(json, 'hipMalloc');
  expect(granted.args[0]).toMatchObject({ type: 'PPv', name: 'ptr', result: memory });
  expect(refused.args[0]).not.toHaveProperty('result');
  expect([refused.args[1].value, refused.retval.uint64_t_retval]).toEqual([
    `${2n ** 60n}`,
    BigInt(seen.errors[0]),
  ]);
  expect(nowhere.args[0]).toEqual({ type: 'PPv', name: 'ptr', value: '(null)' });
  expect(callsOf(json, 'hipModuleLoad').map((it) => it.args[1].value)).toEqual([
    '/nowhere/first',
    '/nowhere/other',
  ]);
  expect(valuesOf(callsOf(json, 'hipModuleGetFunction')[0])).toEqual(Array(3).fill('(null)'));
  expect(valuesOf(callsOf(json, 'hipMemset3DAsync')[0])).toEqual([
    ...[`{ysize=4, xsize=32, pitch=64, ptr=${memory}}`, '-7', '{depth=1, height=2, width=16}', stream],
  ]);
  expect(Math.fround(callsOf(json, 'hipEventElapsedTime')[0].args[0].result)).toBe(Math.fround(elapsed));
});

test.each(runtimesWithCallback.filter(({ version }) => /^(5|6\.0)\./.test(version)))(
  'a return value that $version does not tell is null',
  async (runtime) => {
    const [, json] = await traceJson(
      ['--hip-trace'],
      await buildApp('arguments', { runtime, link: ['hip'] }),
    );
    const refused = callsOf(json, 'hipMalloc')[1];
    expect([refused.args[1].value, refused.retval.uint64_t_retval]).toEqual([`${2n ** 60n}`, null]);
  },
);

test.each([['--kernel-trace'], ['-r']])('renamed kernels resolve, under %s', async (flag) => {
  const program = await buildApp('rename', { link: ['hip', 'roctx'] });
  const [run, json] = await traceJson([flag, '--kernel-rename'], program);
  const names = namedRecords(json, 'kernel_dispatch').map(({ name }) => name);
  expect(names).toEqual(run.csv('kernel_trace').map((row) => row.Kernel_Name));
  expect(names).toContain('never popped');
  const messages = json.strings.marker_api.map(({ value }: Parsed) => value);
  expect(messages.includes('never popped')).toBe(flag === '-r');
});

test("types.tsv is what the compiler makes of AMD's headers", async () => {
  const rows = readRows('types.tsv');
  const source = [
    ...['hip_tables.h', 'cxxabi.h', 'cstdio', 'typeinfo'].map((header) => `#include <${header}>`),
    'void row(const char* type, const char* name) {',
    '  printf("%s\\t%s\\t%s\\n", type, name, abi::__cxa_demangle(name, nullptr, nullptr, nullptr));',
    '}',
    `int main() { ${rows.map(([type]) => `row("${type}", typeid(${type}).name());`).join('\n')} }`,
  ];
  const program = join(tempFolder(), 'types');
  const folders = [join(String(downloaded('hip-headers')), 'usr/include'), join(projectRoot, 'tests/apps')];
  await execa({ input: source.join('\n') })`
    g++ -std=c++17 -w -D__HIP_PLATFORM_AMD__ ${folders.map((it) => `-I${it}`)} -xc++ - -o ${program}`;
  expect((await execa(program)).stdout.split('\n')).toEqual(rows.map((row) => row.join('\t')));

  const used = catalog()
    .filter(({ domain, since }) => domain === 'HIP_API' && /^[56]\./.test(since))
    .flatMap(({ parameters }) => parameters.map(({ type }) => type.name));
  expect(used.filter((name) => !rows.some(([type]) => type === name))).toEqual([]);
});
