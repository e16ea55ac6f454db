import { expect, test } from 'vitest';
import { commandWithoutSecrets } from '../../../src/model/views/without-secrets.js';

// § is where the secret stands.
test.each([
  ['--api-key', '§', 'input'],
  ['--hf-token=§', '--steps', '3'],
  ['-password', '§'],
  ['--apiKey', '§'],
  ['--db_pass', '§'],
  ['wandb.key=§', '+trainer.logger.token=§', 'lr=0.1'],
  ['AMD_LLM_API_KEY=§'],
  ['CI_JOB_TOKEN=§', '-H', 'JOB-TOKEN: §', '--model-token', '§', '--source-token=§'],
  ['--new-pass', '§', '--cache-pwd=§', 'INDEX_AUTH=§'],
  ['AWS_SECRET_ACCESS_KEY=§', 'PGPASSWORD=§', 'OPENAI_API_KEY_2=§', 'SECRET_KEY_BASE=§'],
  ['env', 'HF_TOKEN=§', 'cmd'],
  ['--env=HF_TOKEN=§'],
  ['--export=ALL,HF_TOKEN=§'],
  ['sh', '-c', 'HF_TOKEN=§ ./app --api-key § --steps 3; export A_SECRET="§"&&next'],
  ['bash', '-lc', "./app --password '§' --token=§|tee log"],
  ['sh', '-c', `curl -H "Authorization: §" -d "{\\"token\\": \\"§\\", \\"n\\": 1}" 'http://h/?token=§&n=1'`],
  ['--config', '{"model": "m", "api_key": "§", "auth": {"password":"§"}, "max_tokens": 5}'],
  ["{'token': '§'}"],
  ['{"args": ["--api-key", "§", "-v"]}'],
  ['-H', 'Authorization: §', '-H', 'X-Api-Key: §', '--header=Cookie: §'],
  ['-H', 'Authorization:', 'Bearer', '§', 'url'],
  ['{"api_key":', '§'],
  ['https://§@host/path', '--db=postgres://§@db:5432/x'],
  ['https://host/a?x=1&token=§&y=2', 'https://host/a?X-Amz-Signature=§#top'],
])('hides %s %s', (...command) => {
  const filled = (secret: string) => command.map((word) => word.replaceAll('§', secret));
  expect(commandWithoutSecrets(filled('s3cr3t'))).toEqual(filled('REDACTED'));
  expect(commandWithoutSecrets(filled('REDACTED'))).toEqual(filled('REDACTED'));
});

const RANDOM = 'aB3'.repeat(12);

test.each([
  ['--password=§', 'two words; "quoted"'],
  ['--password=§', '-dash'],
  ['AWS_SECRET_ACCESS_KEY=§', `/${RANDOM}`],
  ['Authorization: §', 'Bearer abc'],
  ["curl -H 'Authorization: §' url", 'Basic YTpi'],
  ["app --password '§' next", "it'\\''s mine"],
  ['app --password § next', 'two\\ words'],
  ['{"password": "§", "n": 1}', 'a\\"b, c'],
  ['{"api_keys": [§], "n": 1}', '"a", "b"'],
  ['curl -u § url', 'me:mine'],
  ['https://§@host/x', 'me:p@ss'],
  ['https://§@host/x', 'me:pa/ss'],
  ['§', `hf_${RANDOM}`],
  ['--with=§,other', `sk-proj-${RANDOM}-x_y`],
  ['echo § >file', `ghp_${RANDOM}`],
  ['§', `eyJ${RANDOM}.eyJ${RANDOM}.${RANDOM}`],
])('hides in %s all of %s', (word, secret) => {
  expect(commandWithoutSecrets([word.replace('§', secret)])).toEqual([word.replace('§', 'REDACTED')]);
});

test.each([
  '--max-tokens 512 --tokenizer gpt2 --num-key-value-heads 8 --sort-key name --keyframes 3',
  '--eos-token </s> --pad_token_id 0 --token-budget 9 --max-new-token 5 --monkey see --bypass cache',
  '--job-key a --image-token <image> --forward-pass fused --time-to-first-token 9',
  '--key /etc/ssl/server.key --ssl-key certs/a.pem --api-key-file keys --password-stdin x --token ~/token',
  '--use-auth-token --steps 3 --no-auth input --use_auth_token=True --api-key= next',
  'hf_transfer sk-learn-experiment-2 task-0123456789abcdef0123 token password key value',
  'https://host:8080/a@b?page=2 ssh://git@host/repo me@host:path PWD=/home/Me python -u train.py -u 1000:1000',
  'NCCL_IB_PKEY=1 HSA_TOOLS_LIB=a.so /data/key=1/part {"max_tokens":5,"sort_key":"a"}  -',
])('keeps %s', (line) => {
  expect(commandWithoutSecrets(line.split(' '))).toEqual(line.split(' '));
  expect(commandWithoutSecrets(['sh', '-c', line])).toEqual(['sh', '-c', line]);
});
