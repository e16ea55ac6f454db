// Which files may be replaced. rocprofv3 is not here: its stand-ins are our files, without what only we write.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { Folder } from '../../support/folder.js';
import { ctl, newSession, startServer } from '../../support/programs/server.js';

const CONTAINER = ['unshare', '--map-root-user', '--pid', '--fork', '--mount-proc'];

describe('a name that the user did not choose replaces nothing', () => {
  test('in containers with one host name and pid', async () => {
    const folder = new Folder();
    // The pid of the program depends on how many threads have started, unless it sets the next one.
    const run = (count: number) =>
      folder.trace(
        '-S --summary-output-file s',
        `echo 499 >/proc/sys/kernel/ns_last_pid; ranges ${count}; :`,
        {},
        CONTAINER,
      );
    await run(1);
    const first = folder.contents();
    await run(2);
    await run(4);
    expect(folder.contents()).toMatchObject(first);
    expect(await folder.read()).toEqual({ records: 7, runs: 3, complete: true, notes: '' });
  });

  test("in a restarted server's first snapshot", async () => {
    const [folder, session] = [new Folder(), newSession()];
    const snapshot = async (marks: number) => {
      const server = await startServer(['-o', 'srv', '--session', session], folder.path);
      await server.serve(`marks ${marks}`);
      const { stdout } = await ctl(session, 'snapshot');
      await server.end();
      return stdout.trim().split('\n');
    };
    const first = await snapshot(100);
    const second = await snapshot(5);
    expect([second.length, first.length > 1]).toEqual([first.length, true]);
    expect(second.filter((path) => first.includes(path))).toEqual([]);
    // Five marks, a range and a kernel: the last server's, and each once.
    expect(await folder.read()).toMatchObject({ records: 7, runs: 1 });
  });

  test('in merge, unless it is of the same runs', async () => {
    const folder = new Folder();
    await folder.trace('-d a', 'ranges 1');
    await folder.trace('-d b', 'ranges 2');
    const merged = async (input: string) =>
      /file: (.*)/.exec((await folder.cli(`merge ${input}`)).stderr)?.[1];
    const names = [await merged('a'), await merged('b'), await merged('a'), await merged('b')];
    expect(names).toEqual(['', '_2', '', '_2'].map((suffix) => `merged${suffix}_results.pftrace`));
  });

  test('in --merge', async () => {
    const folder = new Folder();
    await folder.job('--merge -f rocpd', 2, 1);
    await folder.job('--merge -f rocpd', 2, 5);
    expect((await folder.read('merged_results.db')).records).toBe(2);
    expect((await folder.read('merged_2_results.db')).records).toBe(10);
  });

  test("in convert, beside a later run's files", async () => {
    const folder = new Folder();
    await folder.trace('-o t -f capture', 'ranges 1');
    await folder.trace('-o t -f csv -S --summary-output-file s', 'ranges 2');
    const before = folder.contents();
    await folder.cli('convert t_results.capture -f csv -S --summary-output-file s');
    expect(folder.contents()).toMatchObject(before);
    expect((await folder.read()).records).toBe(2);
  });
});

describe('convert', () => {
  test("keeps rocprofv3's files, and replaces its own", async () => {
    const folder = new Folder();
    await folder.trace('-o x -f csv json rocpd --stats -S --summary-output-file s', 'ranges 3');
    folder.removeRunFiles();
    const [database, json] = ['db', 'json'].map((extension) => join(folder.path, `x_results.${extension}`));
    const table = "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'rocpd_metadata*'";
    const { stdout: name } = await execa('sqlite3', [database, table]);
    await execa('sqlite3', [database, `DELETE FROM "${name}" WHERE tag IN ('verdict', 'run')`]);
    writeFileSync(json, readFileSync(json, 'utf8').replace('"verdict"', '"a"').replace('"run"', '"b"'));
    writeFileSync(join(folder.path, 'x_results.pftrace'), '\n\x0btrack_event');
    const before = folder.contents();

    for (const flags of ['-T', '-f json', '-f pftrace', '-S --summary-output-file s']) {
      const { stderr } = await folder.cli(`convert x_results.db ${flags} -o x`, 2);
      expect(stderr).toContain("may be rocprofv3's, and would be replaced");
    }
    expect(folder.contents()).toEqual(before);
    expect((await folder.cli('convert x_results.db -T')).stderr).toMatch(/is kept.*\n.*x_pid\d+_agent_info/);
    const names = folder.files();
    await folder.cli('convert x_results.db');
    expect(folder.files()).toEqual(names);
    expect(folder.contents()).toMatchObject(before);
    expect(await folder.read()).toMatchObject({ records: 3, runs: 1 });
  });

  test.each(['this release', '0.1.0'])('writes again over the outputs of %s', async (release) => {
    const folder = new Folder();
    const flags = '-f csv json rocpd pftrace otf2 chrome --stats --output-config -S --summary-output-file s';
    await folder.trace(`-o t ${flags} -f capture`, 'ranges 3');
    const names = folder.files();
    for (const name of ['', '-o t']) {
      if (release === '0.1.0') folder.removeRunFiles();
      await folder.cli(`convert t_results.capture ${flags} ${name}`);
      expect(folder.files()).toEqual(names);
    }
  });

  test("replaces what it made of an earlier run under the user's name", async () => {
    const folder = new Folder();
    for (const count of [1, 2]) {
      await folder.trace('-o t -f capture', `ranges ${count}`);
      await folder.cli('convert t_results.capture -f json');
      expect((await folder.read('t_results.json')).records).toBe(count);
    }
  });
});
