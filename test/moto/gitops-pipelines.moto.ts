/** The shell steps of the example pipelines, against moto and a stand-in for each forge's API. Needs bash, curl and jq. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { load } from 'js-yaml';
import * as assert from 'uvu/assert';
import { merged } from '../../src/model/json.js';
import { SEALED_ENV, scratchFile } from '../support/command.js';
import { commitAll, git } from '../support/since.js';
import { network } from '../support/stack.js';
import { ec2, envFor, motoSuite, statusOf } from './moto.js';

const pipeline = (name) => load(readFileSync(`examples/pipelines/${name}.yml`, 'utf8'));
const installs = (script) => script.includes('npm ci');

const ROLE = 'arn:aws:iam::123456789012:role/trueup';

function gitLabJob(name) {
  const job = pipeline('gitlab-ci')[name];
  return job.extends ? merged(job, gitLabJob(job.extends)) : job;
}

const FORGES = {
  'GitHub Actions': {
    scripts(job) {
      const steps = pipeline('github-actions').jobs[job].steps.flatMap(({ run }) => run ?? []);
      // The runner hands what one step writes to GITHUB_ENV on to the next.
      return steps.filter((step) => !installs(step)).map((step) => `set -a; . "$GITHUB_ENV"; set +a\n${step}`);
    },
    env: (api, folder, job, environment, labels) => ({
      ...pipeline('github-actions').env,
      ENVIRONMENT: pipeline('github-actions').jobs[job].env.ENVIRONMENT.replace(/.*matrix.environment.*/, environment),
      PATH: `${folder}/node_modules/.bin:${process.env.PATH}`,
      GITHUB_API_URL: api,
      GITHUB_REPOSITORY: 'team/infra',
      GITHUB_SHA: 'abc',
      GITHUB_BASE_REF: 'main',
      BEFORE: 'HEAD',
      IS_FULL: String(labels.includes('full-plan')),
      GITHUB_ENV: scratchFile('env', ''),
      GITHUB_STEP_SUMMARY: scratchFile('summary', ''),
      NUMBER: '7',
      TOKEN: 'token',
    }),
    comments: '/repos/team/infra/issues/7/comments',
    edit: /^PATCH \/repos\/team\/infra\/issues\/comments\/(\d)$/,
    pages: (labels) => ({
      '/repos/team/infra/commits/abc/pulls': [
        { number: 7, merged_at: 'now', labels: labels.map((name) => ({ name })) },
      ],
    }),
  },
  'GitLab CI': {
    scripts(job) {
      const { before_script, script } = gitLabJob(job);
      return [[...before_script, ...script].filter((step) => !installs(step)).join('\n')];
    },
    env: (api, _folder, job, environment, labels) => ({
      ...pipeline('gitlab-ci').variables,
      ENVIRONMENT: environment,
      ...gitLabJob(job).variables,
      CI_API_V4_URL: api,
      CI_PROJECT_ID: '3',
      CI_COMMIT_SHA: 'abc',
      CI_COMMIT_BEFORE_SHA: 'HEAD',
      CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD',
      CI_MERGE_REQUEST_LABELS: labels.join(','),
      CI_MERGE_REQUEST_IID: '7',
      TRUEUP_GITLAB_TOKEN: 'token',
      // With no keys, the SDK trades the token for the role.
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
      AWS_ID_TOKEN: 'testing',
      ...Object.fromEntries(
        ['PLAN_ROLE_DEV', 'PLAN_ROLE_PROD', 'APPLY_ROLE_DEV', 'APPLY_ROLE_PROD'].map((name) => [
          `TRUEUP_${name}`,
          ROLE,
        ]),
      ),
    }),
    comments: '/projects/3/merge_requests/7/notes',
    edit: /^PUT \/projects\/3\/merge_requests\/7\/notes\/(\d)$/,
    pages: (labels) => ({
      '/user': { id: 1 },
      '/projects/3/repository/commits/abc/merge_requests': [{ iid: 7, state: 'merged', labels }],
    }),
  },
};

for (const [name, forge] of Object.entries(FORGES)) {
  const test = motoSuite(`the pipeline for ${name}`);
  const folder = scratchFile('repository');
  const earlier = network.with('Stack', {
    values: { from: '10.0.0.0/8' },
    environments: { dev: {}, prod: { values: { from: '0.0.0.0/0' } } },
  });
  const stack = earlier.with('SecurityGroup/web', { ingress: [{ ports: 443, from: '$(values.from)' }] });
  const labels = ['unrelated'];
  const forged = '<!-- trueup plan a b c 0123 -->\n<!-- trueup environment dev -->';
  const comments = [{ id: 0, body: forged, user: { login: 'other' }, author: { id: 2 } }];

  const server = createServer(async (request, response) => {
    const [path] = request.url.split('?');
    const route = `${request.method} ${path}`;
    const [isEdit, edited] = forge.edit.exec(route) ?? [];
    const isWrite = isEdit || route === `POST ${forge.comments}`;
    if (isWrite) {
      const id = isEdit ? Number(edited) : comments.length;
      comments[id] = { ...(await json(request)), id, user: { login: 'github-actions[bot]' }, author: { id: 1 } };
    }
    const page = isWrite ? {} : { ...forge.pages(labels), [forge.comments]: comments }[path];
    response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
  });

  /** `environment` is for a job that runs once for each. */
  async function runJob(job, manifests, expected, environment?) {
    writeFileSync(`${folder}/stack/stack.yaml`, manifests.text);
    const env = {
      ...SEALED_ENV,
      ...envFor(),
      ...forge.env(`http://127.0.0.1:${server.address().port}`, folder, job, environment, labels),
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
    writeFileSync(`${folder}/stack/stack.yaml`, earlier.text);
    commitAll(folder);
    git(folder, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
    await once(server.listen(0, '127.0.0.1'), 'listening');
  });
  test.after(() => void server.close());

  test("a merge with no plan, or only someone else's, applies nothing", async () => {
    assert.match((await runJob('apply-dev', stack, 'fails')).stderr, 'has no plan');
  });

  test('the plan is one comment for each environment, kept up to date', async () => {
    await runJob('plan', earlier, 'passes', 'prod');
    for (const environment of ['dev', 'prod']) await runJob('plan', stack, 'passes', environment);
    const told = comments.slice(1).map(({ body }) => [/Plan for `(.*)`/.exec(body)[1], body.includes('**exposure**')]);
    assert.equal(told, [
      ['shop-prod', true],
      ['shop-dev', false],
    ]);
  });

  test('a merge applies the reviewed plans alone, dev and then prod, and hazards only by a label', async () => {
    assert.match((await runJob('apply-dev', earlier, 'fails')).stderr, 'not the expected');
    await runJob('apply-dev', stack, 'passes');
    assert.match((await runJob('apply-prod', stack, 'fails')).stderr, '--allow exposure');
    labels.push('allow:exposure:SecurityGroup/web');
    await runJob('apply-prod', stack, 'passes');
  });

  test('the nightly check fails on drift', async () => {
    const { id } = (await statusOf(stack, '--env', 'prod'))['Vpc/main'];
    await ec2.createTags({ Resources: [id], Tags: [{ Key: 'team', Value: 'x' }] });
    await runJob('drift', stack, 'passes', 'dev');
    assert.is((await runJob('drift', stack, 'fails', 'prod')).code, 2);
  });

  test('a pull request reads what it changes, and with the label full-plan everything', async () => {
    const larger = stack.with('SecurityGroup/other', {});
    writeFileSync(`${folder}/stack/stack.yaml`, larger.text);
    commitAll(folder);
    git(folder, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
    await runJob('plan', larger, 'passes', 'dev');
    assert.match(comments[2].body, 'No changes. 2 resources were not checked.');
    labels.push('full-plan');
    await runJob('plan', larger, 'passes', 'dev');
    await runJob('apply-dev', larger, 'passes');
    assert.is((await statusOf(larger, '--env', 'dev'))['SecurityGroup/other'].state, 'present');
  });

  test.run();
}
