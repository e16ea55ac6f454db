import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyJob, readJobs } from '../../../src/cli/flags/input/jobs';
import { inputSchema } from '../../../src/cli/flags/input/schema';
import { defineCommand, parseCommandLine } from '../../../src/cli/flags/options';
import { tempFolder } from '../../support/temp';

const words = (flags: string) => [...flags.split(' ').filter(Boolean), '--', './app'];

function read(name: string, content: string | Buffer, flags = '') {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return readJobs(path).map((job) => parseCommandLine(words(flags), {}, (parser) => applyJob(job, parser)));
}

const JSON_TEXT = '{"jobs": [{\n"hip_trace": true,\n"stats": false,\n"output_format": ["json"]}]}\n';
const YAML_TEXT = 'jobs:\n  - hip_trace: true\n    stats: false\n    output_format: [json]\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each<[string, string | Buffer]>([
  ['clean.json', JSON_TEXT],
  ['clean.yaml', YAML_TEXT],
  ['UPPER.YML', YAML_TEXT.toUpperCase()],
  ['bom.json', `\ufeff${JSON_TEXT}`],
  ['crlf.yaml', `\ufeff${YAML_TEXT.replaceAll('\n', '\r\n')}`],
  ['cr.yaml', YAML_TEXT.replaceAll('\n', '\r')],
  ['utf16.json', utf16(`\ufeff${JSON_TEXT}`)],
  ['utf16-big-endian.yaml', utf16(`\ufeff${YAML_TEXT}`).swap16()],
  ['utf16-unmarked.yaml', utf16(YAML_TEXT)],
  [
    'comments.json',
    '// a\n{"$schema": "s",\t"jobs": [{"hip_trace": 1, /* b */ "output_format": ["json",],},],}',
  ],
  ['keys.json', '{"Jobs": {"--hip-trace": "yes", "outputFormat": "json", "output_file": null}}'],
  ['words.yaml', '---\njobs:\n- Hip-Trace: On\n  stats: no\n  output_format: json\n  output_file: ~\n---\n'],
  ['anchors.yaml', 'x-base: &base {hip_trace: yes}\njobs:\n- <<: *base\n  output_format: json\n'],
  ['off.yaml', `${YAML_TEXT}    att_target_cu: 1\n    advanced_thread_trace: false\n`],
  ['idle.yaml', `${YAML_TEXT}    advanced_thread_trace: false\n    pmc: []\n    perfetto_buffer_size: 8\n`],
])('%s gives the same run as the flags', (name, content) => {
  expect(read(name, content)).toEqual([parseCommandLine(words('--hip-trace -f json'))]);
});

test.each([
  [
    'collection_period: [1:10:1, 0:30:2], collection_period_unit: msec',
    '-P 1:10:1 0:30:2 --collection-period-unit msec',
  ],
  ['collection_period: 1:10:1', '-P 1:10:1'],
  ['output_file: 007, output_directory: no', '-o 007 -d no'],
  ['preload: [a.so, b.so], roctx_trace: yes', '--preload a.so b.so --marker-trace'],
  ['agent_index: Absolute, output_file: "", kernel_exclude_regex: ""', '-A absolute'],
  ['kernel_iteration_range: [1, [3-4]]', '--kernel-iteration-range 1 3-4'],
  ['ompt_trace: true', '--ompt-trace'],
  ['ompt_trace: [task]', '--ompt-trace task'],
  ['sys_trace: true, ompt_trace: false', '-s --ompt-trace=no'],
])('YAML keeps the meaning of %s', (job, flags) => {
  expect(read('a.yaml', `jobs: [{${job}}]`)).toEqual([parseCommandLine(words(flags))]);
});

test('the command line adds to a job, and may repeat it but not differ', () => {
  expect(read('a.yaml', YAML_TEXT, '--hip-trace -f JSON -T')).toEqual([
    parseCommandLine(words('--hip-trace -f json -T')),
  ]);
  expect(() => read('a.yaml', YAML_TEXT, '--stats')).toThrow('job 1: stats differs from --stats');
  expect(() => read('a.yaml', YAML_TEXT, '-f csv')).toThrow('output_format differs');
});

const laughs = Array.from({ length: 9 }, (_, i) => `x-${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join(
  '\n',
);

test.each<[string, string | Buffer, string]>([
  [
    'typo.json',
    '{"jobs": [{}, {"kernal_trace": true}]}',
    "job 2: 'kernal_trace' is not a key. The nearest is 'kernel_trace'",
  ],
  ['top.yaml', 'job: []', "The nearest is 'jobs'"],
  ['bare.yaml', 'hip_trace: true', "'hip_trace' belongs in a job"],
  ['empty.json', '', 'no list of jobs'],
  ['none.yaml', 'jobs: []', 'no list of jobs'],
  ['scalar.yaml', 'jobs: [hip_trace]', 'job 1 is not a set of keys'],
  ['switch.yaml', 'jobs: [{stats: maybe}]', "stats takes true or false, but has 'maybe'"],
  ['blank.yaml', 'jobs:\n- stats:\n', 'stats takes true or false, but has nothing'],
  ['choice.yaml', 'jobs: [{agent_index: x}]', 'agent_index takes one of absolute'],
  ['format.yaml', 'jobs: [{output_format: [xml]}]', "output_format: 'xml' is invalid. Choose from csv"],
  ['placeholder.yaml', 'jobs:\n- output_file: {pid}', 'put it in quotes'],
  ['nul.json', '{"jobs": [{"output_file": "a\\u0000b"}]}', 'NUL'],
  ['counters.yaml', 'jobs: [{pmc: [SQ_WAVES]}]', 'job 1: pmc: --pmc is refused'],
  ['groups.json', '{"jobs": [{"pmc_groups": [["A"], ["B"]]}]}', 'pmc_groups: --pmc-groups is refused'],
  [
    'rivals.yaml',
    'jobs: [{trace_period: 1s:1s:1s, collection_period: 1:1:1}]',
    'job 1: --trace-period cannot be used with --collection-period',
  ],
  ['paused.yaml', 'jobs: [{start_paused: yes}]', 'job 1: --start-paused needs --session'],
  ['counters.txt', 'pmc: SQ_WAVES', 'hardware counters'],
  ['jobs.toml', '', 'must end in .json, .yaml or .yml'],
  ['twice.json', '{"jobs": [{"stats": true,\n"stats": false}]}', "line 2: 'stats' is given twice"],
  ['twice.yaml', 'jobs:\n- stats: yes\n  stats: no', 'line 3: not YAML: Map keys must be unique: stats'],
  ['respelt.yaml', 'jobs: [{hip_trace: yes, hip-trace: no}]', "'hip_trace' is given twice"],
  ['tabs.yaml', 'jobs:\n\t- stats: yes', 'line 2: not YAML: Tabs'],
  ['fence.json', `~~~json\n${JSON_TEXT}~~~`, 'Markdown fence'],
  ['cut.json', '{"jobs": [', 'line 1: not JSON'],
  ['documents.yaml', `${YAML_TEXT}---\n${YAML_TEXT}`, 'several YAML documents'],
  ['latin1.yaml', Buffer.from('jobs: [{output_file: é}]', 'latin1'), 'Save it as UTF-8'],
  ['large.json', ' '.repeat(70_000), '64 KiB'],
  ['many.yaml', `jobs: [${'{},'.repeat(101)}]`, 'limit of 100 jobs'],
  ['deep.json', '['.repeat(60_000), 'nested more than 16'],
  ['deep.yaml', '['.repeat(60_000), 'nested more than 16'],
  ['laughs.yaml', `x-0: &a0 [a]\n${laughs}`, 'aliases cannot be expanded'],
  ['circle.yaml', 'jobs: &a [{preload: *a}]', 'preload takes a list of texts'],
])('%s is refused with its name and the cause', (name, content, cause) => {
  expect(() => read(name, content)).toThrow(`${name}: `);
  expect(() => read(name, content)).toThrow(cause);
});

test('the published schema is that of the flags; vitest -u rewrites it', async () => {
  await expect(`${JSON.stringify(inputSchema(defineCommand()), null, 2)}\n`).toMatchFileSnapshot(
    '../../../schemas/input.schema.json',
  );
});
