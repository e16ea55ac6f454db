import { buildApp } from '../apps.js';

/** A code object of its own, whose kernel is called `entry`. */
export function buildModule(entry: string, target = 'gfx90a'): Promise<string> {
  const alone = ['--offload-device-only', '--no-gpu-bundle-output', '-Qunused-arguments'];
  const flags = [...alone, '--no-offload-arch=all', `--offload-arch=${target}`, `-DENTRY=${entry}`];
  return buildApp('module_kernels', { link: [], flags: [...flags, '-mcode-object-version=4'] });
}
