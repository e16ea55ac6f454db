// Debian packages: installed from the machine's own release, or unpacked from any suite.
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheRoot, withLock } from './cache.mjs';
import { isPresent, outputOf, run, SetupError, say } from './shell.mjs';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
const SUITES = ['trixie', 'forky', 'sid', 'experimental'];

/** @param {{ apt: string, provides: string }[]} packages */
export function installMissing(packages) {
  withLock(join(cacheRoot, 'apt'), () => {
    const missing = packages.filter(({ provides }) => !isPresent(provides));
    if (missing.length === 0) return;
    const names = missing.map(({ apt }) => apt);
    const install = ['apt-get', 'install', '-y', '--no-install-recommends', ...names];
    if (process.getuid?.() !== 0 || !isPresent('apt-get')) {
      throw new SetupError(
        `Missing: ${missing.map(({ provides }) => provides).join(', ')}. On Debian, run:\n` +
          `  sudo apt-get update && sudo ${install.join(' ')}`,
      );
    }
    say(`Installing ${names.join(', ')}`);
    try {
      run(['apt-get', 'update', '-q']);
    } catch {
      say('Going on with the package lists that could be updated');
    }
    run([...install, '-q', '-o', 'DPkg::Lock::Timeout=600'], {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  });
}

/** The Debian mirror that this machine uses, if apt can fetch from one. */
export function debianMirror() {
  if (!isPresent('apt-get') || !isPresent(KEYRING)) return undefined;
  if (process.env.ROCPROF_TS_DEBIAN_MIRROR) return process.env.ROCPROF_TS_DEBIAN_MIRROR;
  const system = readFileSync('/etc/os-release', 'utf8');
  if (!/^ID=debian$/m.test(system)) return undefined;
  const release = system.match(/^VERSION_CODENAME=(.*)$/m)?.[1];
  const list = [
    'apt-get',
    'indextargets',
    '--format',
    '$(REPO_URI)',
    `Release: ${release}`,
    'Component: main',
  ];
  // Only lists that were already fetched tell Debian's archive from a vendor's.
  const uris = outputOf([...list, 'Origin: Debian']) || outputOf([...list, '--no-release-info']);
  return uris.split('\n')[0] || undefined;
}

/**
 * Unpacks through an apt state of its own, which needs no root and leaves the system's alone.
 * The versions of the packages that were asked for are left in the file `versions`.
 * @param {import('./needs.mjs').DebianSource} source
 * @param {string} folder
 */
export function unpack(source, folder) {
  const { debs, withDependencies } = source;
  const state = join(folder, 'apt');
  const archives = join(state, 'archives');
  const suite = 'suite' in source ? source.suite : suiteWith(debs[0], source.major, state);
  const fetch = withDependencies
    ? ['install', '-y', '--download-only', '--no-install-recommends']
    : ['download'];
  run(['apt-get', '-q', ...useSuite(suite, state), ...fetch, ...debs], { cwd: archives });
  let versions = '';
  for (const file of readdirSync(archives).filter((name) => name.endsWith('.deb'))) {
    run(['dpkg', '-x', join(archives, file), folder]);
    const [name, version] = decodeURIComponent(file).split('_');
    if (debs.includes(name)) versions += `${name} ${version} from Debian ${suite}\n`;
  }
  writeFileSync(join(folder, 'versions'), versions);
  // libLLVM looks for its dependencies in $ORIGIN/../lib and then only among the system's.
  if (withDependencies) symlinkSync('x86_64-linux-gnu', join(folder, 'usr/lib/lib'));
  rmSync(state, { recursive: true });
}

/**
 * The most settled suite in which a package has this major version.
 * @param {string} name
 * @param {number} major
 * @param {string} state
 */
function suiteWith(name, major, state) {
  const candidate = new RegExp(`Candidate: (\\d+:)?${major}\\.`);
  const env = { ...process.env, LC_ALL: 'C' };
  const suite = SUITES.find((suite) =>
    candidate.test(run(['apt-cache', ...useSuite(suite, state), 'policy', name], { stdio: 'pipe', env })),
  );
  if (!suite) throw new SetupError(`None of Debian's ${SUITES.join(', ')} has ${name} ${major}.x.`);
  return suite;
}

/**
 * Brings a private apt state up to date with one suite, and gives the options that make apt use it.
 * @param {string} suite
 * @param {string} state
 */
function useSuite(suite, state) {
  for (const part of ['lists', 'archives']) mkdirSync(join(state, part, 'partial'), { recursive: true });
  writeFileSync(join(state, 'status'), ''); // Nothing counts as installed.
  // Experimental is not a whole suite: it builds on sid.
  const suites = suite === 'experimental' ? ['sid', suite] : [suite];
  writeFileSync(
    join(state, 'sources.list'),
    suites.map((name) => `deb [signed-by=${KEYRING}] ${debianMirror()} ${name} main\n`).join(''),
  );
  // Read after the system's settings: their proxies apply, but their hooks would touch the system.
  writeFileSync(
    join(state, 'apt.conf'),
    `Dir::Etc::SourceList "${state}/sources.list"; Dir::Etc::SourceParts "-";
     Dir::State "${state}"; Dir::State::status "${state}/status"; Dir::Cache "${state}";
     APT::Sandbox::User "root"; Acquire::Languages "none"; Acquire::Retries "3";
     #clear APT::Update::Pre-Invoke;
     #clear APT::Update::Post-Invoke;
     #clear APT::Update::Post-Invoke-Success;\n`,
  );
  const settings = ['-c', join(state, 'apt.conf')];
  run(['apt-get', '-q', ...settings, 'update', '--error-on=any']);
  return [...settings, '-t', suite];
}
