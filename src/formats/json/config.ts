import { name, version } from '../../../package.json';
import type { Writer } from '../output-options';
import { jsonText } from '../rocprofv3/json-text';
import { configObject } from '../rocprofv3/objects';
import { lifetime, ROOT_KEY } from './metadata';

/** rocprofv3's setting for each of `RunSettings.sources`. */
const SETTINGS = {
  hip_runtime_api_trace: 'hip-runtime',
  hip_compiler_api_trace: 'hip-compiler',
  hsa_core_api_trace: 'hsa-core',
  hsa_amd_ext_api_trace: 'hsa-amd',
  hsa_image_ext_api_trace: 'hsa-image',
  hsa_finalizer_ext_api_trace: 'hsa-finalizer',
  marker_api_trace: 'marker',
  kernel_trace: 'kernel',
  memory_copy_trace: 'memory-copy',
  memory_allocation_trace: 'memory-allocation',
  scratch_memory_trace: 'scratch-memory',
  rccl_api_trace: 'rccl',
  rocdecode_api_trace: 'rocdecode',
  rocjpeg_api_trace: 'rocjpeg',
  ompt_trace: 'ompt',
  runtime_init_trace: 'runtime-init',
  code_object_trace: 'code-object',
};

/** Writes `config.json`, also for a process without records. */
export const writeConfig: Writer = (process, files, context) => {
  const { options, trace } = context;
  const traced = Object.entries(SETTINGS).map(([key, source]) => [
    key,
    trace.settings.sources.includes(source),
  ]);
  const [major, minor, patch] = version.split('.').map((part) => Number.parseInt(part, 10));
  const metadata = {
    ...lifetime(process),
    config: {
      ...configObject(context),
      ...Object.fromEntries(traced),
      stats: options.stats,
      demangle: !options.kernelNames.mangled,
      truncate: options.kernelNames.truncate,
      agent_index: options.agentIndex,
      allocations_only: options.allocationsOnly,
      minimum_output_bytes: options.minimumBytes,
    },
    command: process.command,
    build_spec: { name, version_major: major, version_minor: minor, version_patch: patch },
    profile: {},
    environment: process.environment,
  };
  files.write('config.json', (out) => out.text(`${jsonText({ [ROOT_KEY]: [{ metadata }] }, '  ')}\n`));
};
