// The tables under schemas/api against AMD's real headers, and the tracer's own link-time surface.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { TRACER_LIBRARY } from '../../../src/base/paths.js';
import { catalog } from '../../../src/model/catalog/catalog.js';
import { enumName } from '../../../src/model/catalog/enums.js';
import { CALLBACK_RELEASES, callbackFunctions } from '../../../src/model/catalog/hip-callback.js';
import { readRows } from '../../../src/model/catalog/tsv.js';
import { projectRoot } from '../../setup/cache.mjs';
import { falseAmong, slotConditions } from '../../support/checks/abi.js';
import { functionsDeclared, HIP_TABLES, HSA_TABLES, includeFolder } from '../../support/checks/headers.js';

describe("AMD's headers", () => {
  /** Each table's struct, and the offset of its first slot. */
  const STRUCTS: Record<string, [string, number]> = {
    hip: ['HipDispatchTable', 8],
    hip_compiler: ['HipCompilerDispatchTable', 8],
    hsa_core: ['CoreApiTable', 16],
    hsa_amd: ['AmdExtTable', 16],
    hsa_finalizer: ['FinalizerExtTable', 16],
    hsa_image: ['ImageExtTable', 16],
  };
  const inHeaders = [HIP_TABLES, HSA_TABLES]
    .flatMap((header) => functionsDeclared('hip-7', header))
    .filter(({ table }) => STRUCTS[table]);
  /** The first is a union that we show as one field. The others are newer than the headers, or RCCL's. */
  const UNCHECKED_STRUCTS = ['hsa_amd_ais_file_handle_t', 'hsa_fabric_handle_t', 'ncclUniqueId'];

  test('every slot of ROCm 7: its position, parameters and result', async () => {
    const conditions = inHeaders.flatMap((member) => slotConditions(member, ...STRUCTS[member.table]));
    const sizes = Object.entries(STRUCTS).map(
      ([table, [struct, first]]) =>
        `sizeof(${struct}) == ${first + 8 * inHeaders.filter((it) => it.table === table).length}`,
    );
    expect(await falseAmong([...conditions, ...sizes])).toEqual([]);
  });

  test('a wrong class, size or count would be noticed', async () => {
    const wrong = ['Is<Pointer, 8>, Is<Signed, 8>', 'Is<Pointer, 8>, Is<Unsigned, 4>', 'Is<Pointer, 8>'];
    wrong.push('Output<Is<Float, 8>>, Is<Unsigned, 8>', 'Is<Text, 8>, Is<Unsigned, 8>');
    const conditions = wrong.map((classes) => `has_signature<Is<Enum, 4>, ${classes}>(t_hipMalloc{})`);
    expect(await falseAmong(conditions)).toHaveLength(wrong.length);
  });

  test('every struct that is passed by value', async () => {
    const rows = readRows('structs.tsv');
    const conditions = rows
      .filter(([type]) => !UNCHECKED_STRUCTS.includes(type))
      .flatMap(([type, size, align, , fields]) => [
        `sizeof(${type}) == ${size} && alignof(${type}) == ${align}`,
        ...fields.split('|').map((field) => {
          const [name, fieldType, offset] = field.split(/[:@]/);
          return `offsetof(${type}, ${name}) == ${offset} && std::is_same_v<decltype(${type}::${name}), ${fieldType}>`;
        }),
      ]);
    expect(await falseAmong(conditions)).toEqual([]);
    const passed = catalog()
      .flatMap(({ returns, parameters }) => [returns, ...parameters.map(({ type }) => type)])
      .filter(({ kind }) => kind === 'struct');
    expect(new Set(passed.map(({ name }) => name.replace('const ', '')))).toEqual(
      new Set(rows.map(([type]) => type)),
    );
  });

  test('every enumerator, of every enum that is passed, returned or stored', async () => {
    const rows = readRows('enums.tsv').filter(([type]) => !/^(nccl|roc|ompt)/i.test(type));
    // HSA's extensions add values to these from enums of their own.
    const scope = (type: string) => (/^hsa_(status|agent_info|region_info)_t$/.test(type) ? '' : type);
    // hipLimitRange only marks the end of its enum, which has grown since 6.4.
    const conditions = rows
      .filter(([, name]) => name !== 'hipLimitRange')
      .map(([type, name, value]) => `${scope(type)}::${name} == ${value}`);
    expect(await falseAmong(conditions)).toEqual([]);
    const used = inHeaders
      .flatMap(({ returns, parameters }) => [
        returns,
        ...parameters.map(({ type, output }) => output ?? type),
      ])
      .filter(({ kind, name }) => kind === 'enum' && !rows.some(([type]) => type === name));
    expect(used).toEqual([]);
  });

  test('an enum value is looked up by its type', () => {
    expect(enumName('hipMemcpyKind', 1)).toBe('hipMemcpyHostToDevice');
    expect(enumName('hipError_t', 2)).toBe('hipErrorOutOfMemory');
    expect(enumName('hipError_t', -5)).toBeUndefined();
    expect(enumName('hsa_agent_info_t', 0xa004)).toBe('HSA_AMD_AGENT_INFO_DRIVER_NODE_ID');
  });

  test("the tracer's own declarations of HSA", async () => {
    expect(await falseAmong(['true'], ['hip-7'], 'abi_hsa.h')).toEqual([]);
    const read = (path: string) => readFileSync(join(projectRoot, path), 'utf8');
    const [declared] = read('native/tracer/hsa/abi.h').split('// The rest come from');
    const names = declared.match(/\bk[A-Z]\w+|(?<=^(struct|using) )\w+/gm) ?? [];
    const checked = new Set(read('tests/apps/abi_hsa.h').match(/\w+/g));
    expect(names.filter((name) => !checked.has(name))).toEqual([]);
  });
});

describe("the callback's data", () => {
  // No header of 6.0 can be installed. arguments-every-function.test.ts checks its offsets on the runtime.
  test('every offset of 5.7 is that of a field that its header fills', async () => {
    const headers = includeFolder('headers-5.7');
    const header = readFileSync(join(headers, 'hip/amd_detail/hip_prof_str.h'), 'utf8');
    const conditions = callbackFunctions().flatMap(({ name, function: { parameters }, offsets }) => {
      const filled = header.match(new RegExp(`(?<=cb_data\\.)args\\.${name}\\.\\w+(?= =)`, 'g')) ?? [];
      return (offsets['5.7'] ?? []).map(
        (offset, index) =>
          `offsetof(hip_api_data_t, ${filled[index]}) == ${offset} && ` +
          `sizeof(hip_api_data_t::${filled[index]}) == ${parameters[index].type.bytes}`,
      );
    });
    conditions.push('sizeof(hip_api_data_t) == 840', 'offsetof(hip_api_data_t, correlation_id) == 0');
    expect(await falseAmong(conditions, ['headers-5.7'], 'abi_callback.h')).toEqual([]);
  });

  test.each(CALLBACK_RELEASES)('%s: a layout has what the tracer counts on', (release) => {
    for (const { name, function: member, offsets } of callbackFunctions()) {
      const types = member.parameters.map(({ type }) => type);
      if (!offsets[release]) continue;
      expect(offsets[release], name).toHaveLength(types.length);
      expect(member.returns.bytes, name).toBeLessThanOrEqual(4);
      expect(types.filter(({ kind }) => kind === 'text').length, name).toBeLessThanOrEqual(1);
      expect(types.filter((type) => type.name === 'hipStream_t').length, name).toBeLessThanOrEqual(1);
    }
  });
});

describe('the tracer', () => {
  test('needs only libc', async () => {
    const { stdout } = await execa`readelf --dynamic ${TRACER_LIBRARY}`;
    const needed = stdout.match(/(?<=\(NEEDED\).*\[).*(?=\])/g);
    expect(needed?.filter((name) => !name.startsWith('ld-linux'))).toEqual(['libc.so.6']);
  });

  test('exports only its hooks', async () => {
    const { stdout } = await execa`nm --dynamic --defined-only --just-symbols ${TRACER_LIBRARY}`;
    const roctx = ['MarkA', 'RangePushA', 'RangePop', 'RangeStartA', 'RangeStop', 'GetThreadId'];
    roctx.push(
      'ProfilerPause',
      'ProfilerResume',
      'NameOsThread',
      'NameHsaAgent',
      'NameHipDevice',
      'NameHipStream',
    );
    const hooks = [
      'HSA_AMD_TOOL_PRIORITY',
      'OnLoad',
      'OnUnload',
      '__gmon_start__',
      'dlclose',
      'dlsym',
      'ompt_start_tool',
    ];
    hooks.push(
      ...'exit _exit _Exit quick_exit execve execv execvp execvpe execl execlp execle fexecve execveat'.split(
        ' ',
      ),
    );
    hooks.push(...'kill killpg sigqueue raise tgkill pidfd_send_signal syscall'.split(' '));
    hooks.push('posix_spawn', 'posix_spawnp', 'system', 'popen', 'unshare');
    hooks.push('wait', 'waitpid', 'wait3', 'wait4', 'waitid');
    hooks.push('setuid', 'seteuid', 'setreuid', 'setresuid');
    hooks.push('roctracer_start', 'roctracer_stop', 'rocprof_ts_control_bytes');
    hooks.push('rocprofiler_register_library_api_table', ...roctx.map((name) => `roctx${name}`));
    expect(stdout.split('\n').sort()).toEqual(hooks.sort());
  });
});
