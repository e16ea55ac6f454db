// Real Slurm with two nodes, in namespaces of its own. Its only network is their loopback, so every port is free.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { downloaded } from '../../setup/downloads.mjs';
import { type Running, type RunOptions, start, tempFolder } from '../index.js';

export interface Cluster {
  /** Starts a command on the head node. */
  start(command: string[], options?: RunOptions): Running;
  stop(): Promise<void>;
}

const configuration = (folder: string) => `ClusterName=test
SlurmctldHost=head
AuthType=auth/none
CredType=cred/none
StateSaveLocation=${folder}/state
SlurmctldPidFile=${folder}/head.pid
SlurmdPidFile=${folder}/%n.pid
SlurmdSpoolDir=${folder}/%n
TmpFS=${folder}/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
LaunchParameters=use_interactive_step
NodeName=node[1-2] CPUs=32 Port=[6821-6822]
PartitionName=all Nodes=ALL Default=YES
`;

export async function startSlurm(): Promise<Cluster> {
  const [packages, folder] = [downloaded('slurm'), tempFolder()];
  if (!packages) throw new Error('Slurm is not in the cache. npm run test:full fetches it.');
  const env = { SLURM_CONF: join(folder, 'slurm.conf'), TMPDIR: folder };
  writeFileSync(env.SLURM_CONF, configuration(folder));
  const isRoot = process.getuid?.() === 0;
  const user = isRoot ? [] : ['--map-root-user', '--map-auto'];
  const namespaces = ['--net', '--mount', '--uts'];
  const script = ['sh', join(import.meta.dirname, 'cluster.sh'), packages, folder];
  const daemons = execa(
    'unshare',
    [...user, ...namespaces, '--pid', '--mount-proc', '--kill-child', ...script],
    { env, reject: false, killSignal: 'SIGKILL' },
  );
  if ((await daemons.iterable({ preserveNewlines: false }).next()).value !== 'ready')
    throw new Error(`Slurm did not start:\n${(await daemons).stderr}`);
  const inside = [
    ...(isRoot ? [] : ['--user']),
    ...namespaces,
    `--pid=/proc/${daemons.pid}/ns/pid_for_children`,
  ];
  const enter = ['nsenter', `--target=${daemons.pid}`, ...inside];
  return {
    start: (command, { cwd = tempFolder(), ...options } = {}) =>
      start([...enter, 'env', `--chdir=${cwd}`, ...command], {
        ...options,
        cwd,
        env: { ...env, ...options.env },
      }),
    async stop() {
      daemons.kill();
      await daemons;
    },
  };
}
