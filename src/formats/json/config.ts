import { name, version } from '../../../package.json';
import { SOURCES } from '../../model/domains';
import type { Writer } from '../output-options';
import { jsonText } from '../rocprofv3/json-text';
import { configObject } from '../rocprofv3/objects';
import { lifetime, ROOT_KEY } from './metadata';

/** Writes `config.json`, also for a process without records. */
export const writeConfig: Writer = (process, files, context) => {
  const { options, trace } = context;
  const traced = SOURCES.map((source) => [source.setting, trace.settings.sources.includes(source.name)]);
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
