/** The shell steps of the example pipelines, against moto and a stand-in for each forge's API. Needs bash, curl and jq. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { load } from 'js-yaml';
import * as assert from 'uvu/assert';
import { SEALED_ENV, scratchFile } from '../support/command.js';
import { network } from '../support/stack.js';
import { ec2, envFor, motoSuite, statusOf } from './moto.js';

const pipeline = (name) => load(readFileSync(`examples/pipelines/${name}.yml`, 'utf8'));
const installs = (script) => script.includes('npm ci');

const ROLE = 'arn:aws:iam::123456789012:role/trueup';

const FORGES = {
  'GitHub Actions': {
    scripts(job) {
      const steps = pipeline('github-actions').jobs[job].steps.flatMap(({ run }) => run ?? []);
      // The runner hands what one step writes to GITHUB_ENV on to the next.
      return steps.filter((step) => !installs(step)).map((step) => `set -a; . "$GITHUB_ENV"; set +a\n${step}`);
    },
    env: (api, folder) => ({
      ...pipeline('github-actions').env,
      PATH: `${folder}/node_modules/.bin:${process.env.PATH}`,
      GITHUB_API_URL: api,
      GITHUB_REPOSITORY: 'team/infra',
      GITHUB_SHA: 'abc',
      GITHUB_ENV: scratchFile('env', ''),
      GITHUB_STEP_SUMMARY: scratchFile('summary', ''),
      NUMBER: '7',
      TOKEN: 'token',
    }),
    comments: '/repos/team/infra/issues/7/comments',
    edit: 'PATCH /repos/team/infra/issues/comments/1',
    pages: (labels) => ({
      '/repos/team/infra/commits/abc/pulls': [
        { number: 7, merged_at: 'now', labels: labels.map((name) => ({ name })) },
      ],
    }),
  },
  'GitLab CI': {
    scripts(job) {
      const jobs = pipeline('gitlab-ci');
      return [[...jobs['.trueup'].before_script, ...jobs[job].script].filter((step) => !installs(step)).join('\n')];
    },
    env: (api) => ({
      ...pipeline('gitlab-ci').variables,
      CI_API_V4_URL: api,
      CI_PROJECT_ID: '3',
      CI_COMMIT_SHA: 'abc',
      CI_MERGE_REQUEST_IID: '7',
      TRUEUP_GITLAB_TOKEN: 'token',
      // With no keys, the SDK trades the token for the role.
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
      AWS_ID_TOKEN: 'testing',
      AWS_ROLE_ARN: ROLE,
    }),
    comments: '/projects/3/merge_requests/7/notes',
    edit: 'PUT /projects/3/merge_requests/7/notes/1',
    pages: (labels) => ({
      '/user': { id: 1 },
      '/projects/3/repository/commits/abc/merge_requests': [{ iid: 7, state: 'merged', labels }],
    }),
  },
};

for (const [name, forge] of Object.entries(FORGES)) {
  const test = motoSuite(`the pipeline for ${name}`);
  const folder = scratchFile('repository');
  const stack = network.with('SecurityGroup/web', { ingress: [{ ports: 443, from: '0.0.0.0/0' }] });
  const labels = ['unrelated'];
  const comments = [{ id: 0, body: '<!-- trueup plan a b c 0123 -->', user: { login: 'other' }, author: { id: 2 } }];

  const server = createServer(async (request, response) => {
    const [path] = request.url.split('?');
    const route = `${request.method} ${path}`;
    const isWrite = route === forge.edit || route === `POST ${forge.comments}`;
    if (isWrite) {
      const id = route === forge.edit ? 1 : comments.length;
      comments[id] = { ...(await json(request)), id, user: { login: 'github-actions[bot]' }, author: { id: 1 } };
    }
    const page = isWrite ? {} : { ...forge.pages(labels), [forge.comments]: comments }[path];
    response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
  });

  async function runJob(job, manifests, expected) {
    writeFileSync(`${folder}/stack/stack.yaml`, manifests.text);
    const env = {
      ...SEALED_ENV,
      ...envFor(),
      ...forge.env(`http://127.0.0.1:${server.address().port}`, folder),
    };
    let result = { code: 0, stderr: '' };
    for (const script of forge.scripts(job)) {
      result = await new Promise((done) => {
        const args = ['-eo', 'pipefail', '-c', script];
        execFile('bash', args, { cwd: folder, env }, (error, _, stderr) => done({ code: error?.code ?? 0, stderr }));
      });
      if (result.code !== 0) break;
    }
    assert.is(result.code === 0, expected === 'passes', `${job} exited with ${result.code}\n${result.stderr}`);
    return result;
  }

  test.before(async () => {
    for (const path of ['stack', 'node_modules/.bin']) mkdirSync(`${folder}/${path}`, { recursive: true });
    const command = `#!/bin/sh\nexec "${process.execPath}" "${resolve('dist/trueup.js')}" "$@"\n`;
    writeFileSync(`${folder}/node_modules/.bin/trueup`, command, { mode: 0o755 });
    await once(server.listen(0, '127.0.0.1'), 'listening');
  });
  test.after(() => void server.close());

  test("a merge with no plan, or only someone else's, applies nothing", async () => {
    assert.match((await runJob('apply', stack, 'fails')).stderr, 'has no plan');
  });

  test('the plan is one comment, kept up to date', async () => {
    await runJob('plan', network, 'passes');
    await runJob('plan', stack, 'passes');
    assert.is(comments.length, 2);
    assert.match(comments[1].body, '**exposure**');
  });

  test('a merge applies the reviewed plan alone, and its hazards only by a label', async () => {
    assert.match((await runJob('apply', network, 'fails')).stderr, 'not the expected');
    assert.match((await runJob('apply', stack, 'fails')).stderr, '--allow exposure');
    labels.push('allow:exposure:SecurityGroup/web');
    await runJob('apply', stack, 'passes');
  });

  test('the nightly check fails on drift', async () => {
    await runJob('drift', stack, 'passes');
    await ec2.createTags({ Resources: [(await statusOf(stack))['Vpc/main'].id], Tags: [{ Key: 'team', Value: 'x' }] });
    assert.is((await runJob('drift', stack, 'fails')).code, 2);
  });

  test.run();
}
