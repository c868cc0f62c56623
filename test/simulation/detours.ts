/** What else people do to a stack around a change. A case takes at most one detour, and meets no fault on it. */
import { planOffline, takeSnapshot } from '../../src/workflows/snapshot.js';
import { adopted, disowned } from '../support/importing.js';
import { tagOf } from './drift.js';
import { Broken } from './promises.js';
import { Run } from './run.js';

async function applyWith(world, manifests, options, phase) {
  const run = await new Run(world).apply(manifests, { retries: false, ...options });
  return world.judge(run, phase) ? run : undefined;
}

/**
 * `former` and `current` are laid over the settings of the first manifests and of all later ones. `before` gives a run
 * that answers for traffic along with the change, and `after` follows a change that has converged.
 */
export const DETOURS = {
  'one change first': {
    async before(world, _, wanted) {
      const { plan } = await new Run(world).makePlan(wanted).catch(() => ({}));
      const change = plan?.changes[Math.floor(world.random() * plan.changes.length)];
      return change && applyWith(world, wanted, { only: [change.address] }, '--only');
    },
  },

  'a snapshot': {
    async before(world, former, wanted) {
      const snapshot = JSON.parse(JSON.stringify(await takeSnapshot(await new Run(world).session(former))));
      const resultOf = (planning) =>
        planning.then(
          // A snapshot holds other stacks' resources only at the addresses that its own manifests had.
          ({ plan }) => JSON.stringify({ ...plan, warnings: plan.warnings.filter((one) => !/already has/.test(one)) }),
          ({ message }) => message,
        );
      const offline = await resultOf(planOffline(wanted, snapshot, {}));
      const lacks = offline.match(/(?<=This snapshot lacks )\S+ \S+( [a-zA-Z]+\b(?!-))*/g);
      if (lacks) for (const gap of new Set(lacks)) world.count('lacking in a snapshot', gap);
      else if (/Could not check.*the snapshot lacks it/.test(offline)) world.count('lacking in a snapshot', 'a check');
      else if (offline !== (await resultOf(new Run(world).makePlan(wanted))))
        throw new Broken('another plan offline', offline);
    },
  },

  'a renamed stack': { former: { name: 'old-shop' }, current: { renamedFrom: 'old-shop' } },

  'a turndown': {
    needs: 'pool',
    before: (world, former) => applyWith(world, former, { turn: 'down' }, 'the turndown'),
    async after(world, wanted) {
      const run = await applyWith(world, wanted, { turn: 'up' }, 'the turnup');
      if (!run) throw new Broken('the turnup was refused');
      await world.checkConverged(wanted, 'the turnup', [run]);
      if (Object.values(world.sandbox.state.autoScalingGroups).some((pool) => tagOf(pool, 'trueup:turndown')))
        throw new Broken('still turned down', '', run.plan);
    },
  },

  'an import': {
    async after({ sandbox, count }) {
      const own = Object.values(sandbox.state.vpcs).find((vpc) => tagOf(vpc, 'trueup:stack') === 'shop');
      const vpc = (own ?? Object.values(sandbox.state.vpcs)[0]).id;
      const { leftAsFound } = await adopted(disowned({ sandbox }), { vpc });
      for (const { kind, field } of leftAsFound) if (field) count('left as found by import', `${kind} ${field}`);
    },
  },
};
