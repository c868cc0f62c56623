/** A role that was made from the first release's `iam-policy`, for the manifests of each of its recorded applies. */
import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../src/model/plan.js';
import { succeeded } from '../../src/model/progress.js';
import { renderFailure } from '../../src/report/outcome-text.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { takeSnapshot } from '../../src/workflows/snapshot.js';
import { Account } from '../support/account.js';
import { loadText } from '../support/manifests.js';

const test = suite("the first release's policy");

const recorded = (name) => JSON.parse(brotliDecompressSync(readFileSync(`test/fixtures/v1/${name}.json.br`)));

for (const [name, { apply, readOnly }] of Object.entries(recorded('policies'))) {
  const { manifests, before, after } = recorded(`applies/${name}`);
  const stack = { load: () => loadText(manifests) };
  function accountIn({ sandbox }, policy) {
    const account = new Account(Sandbox.fromJSON(JSON.parse(sandbox)));
    account.sandbox.options.policy = policy;
    return account;
  }

  test(`${name}: the read-only role plans the change, plans none once it is made, and takes a snapshot`, async () => {
    assert.ok((await accountIn(before, readOnly).plan(stack)).steps.length > 0);
    const account = accountIn(after, readOnly);
    assert.equal((await account.plan(stack)).steps, []);
    await account.status(stack);
    await takeSnapshot(await account.session(stack));
  });

  if (name === 'rollout') {
    test(`${name}: the role puts a health check back`, async () => {
      const account = accountIn(after, apply);
      account.sandbox.hooks.failTargets({ checkPath: '/typo' });
      const mistyped = { load: () => loadText(manifests.replace('"interval": 10', '"interval": 10, "path": "/typo"')) };
      assert.match(renderFailure(await account.attempt(mistyped)), 'The change was taken back.');
    });

    test(`${name}: the role takes a rollout back`, async () => {
      const account = accountIn(before, apply);
      const [pool] = Object.values(account.sandbox.state.autoScalingGroups);
      const sound = pool.members.map(({ id }) => id);
      account.sandbox.intercept((_, proceed) => {
        const failing = account.sandbox.state.hooks.ailingTargets.map(({ match }) => match.id);
        for (const { id } of pool.members)
          if (![...sound, ...failing].includes(id)) account.sandbox.hooks.failTargets({ id });
        return proceed();
      });
      assert.match(renderFailure(await account.attempt(stack)), 'The change was taken back.');
    });
  }

  if (name === 'swapped-disks') {
    test(`${name}: that policy never allowed adding a disk, which is said before any write`, async () => {
      assert.match(await accountIn(before, apply).refusal(stack, { allow: HAZARDS }), 'may not call ec2:CreateVolume');
    });
  } else {
    test(`${name}: the role applies and destroys`, async () => {
      const account = accountIn(before, apply);
      for (const destroy of [false, true]) {
        const applied = await account.attempt(stack, { allow: HAZARDS, destroy });
        assert.ok(succeeded(applied.outcome), renderFailure(applied));
        assert.equal((await account.plan(stack, { destroy })).steps, []);
      }
    });
  }
}

test.run();
