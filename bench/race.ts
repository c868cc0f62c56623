/** trueup and OpenTofu on the same fleet, one process at a time, in turn. */
import { countOf } from '../src/model/collections.js';
import { bothWith } from './contestants.js';
import { medians, note } from './measure.js';

const PARALLELISMS = [10, 50];

/** Under rate limits OpenTofu mostly waits, and more calls at once only earn it longer back-offs. */
const UNDER_LIMITS = { limited: true, parallelism: 10 };

export const SINCE = { flags: ['--since', 'HEAD'], limited: true };

export const nameOf = (services) => countOf({ length: services }, 'service');

const planWith = async (tofu, options) => ({ ...(await tofu.plan(options)), parallelism: options.parallelism });

/** OpenTofu tries both of its settings in the first round, and keeps the faster. */
async function inTurn(rounds, runTrueup, runTofu) {
  const trueup = [await runTrueup()];
  const tries = [];
  for (const parallelism of PARALLELISMS) tries.push(await runTofu(parallelism));
  const tofu = tries.sort((left, right) => left.seconds - right.seconds).slice(0, 1);
  while (trueup.length < rounds) {
    trueup.push(await runTrueup());
    tofu.push(await runTofu(tofu[0].parallelism));
  }
  return { trueup: medians(trueup), tofu: medians(tofu) };
}

/** Both tools, each with the fleet applied, and planned once to fill its proxy's memory. None of that is timed. */
export async function runningFleet(services, { isEquipped = false } = {}) {
  const name = nameOf(services) + (isEquipped ? ', equipped' : '');
  note(`${name}: set-up`);
  const { trueup, tofu } = await bothWith(services, { isEquipped });
  // The provider pauses after each record and load balancer, and those pauses may as well pass together.
  const options = { parallelism: isEquipped ? 200 : 50 };
  const results = await Promise.allSettled([trueup, tofu].map((tool) => tool.apply(options).then(() => tool.plan())));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return { trueup, tofu, name };
}

export async function firstApplyOf(services) {
  note(`${nameOf(services)}: first apply`);
  const { trueup, tofu } = await bothWith(services);
  return { trueup: await trueup.apply(), tofu: { ...(await tofu.apply()), parallelism: 50 } };
}

export function plans({ trueup, tofu, name }, rounds) {
  note(`${name}: plans`);
  return inTurn(rounds, trueup.plan, (parallelism) => planWith(tofu, { parallelism }));
}

export async function limitedPlans({ trueup, tofu, name }) {
  note(`${name}: plans under rate limits`);
  return { trueup: await trueup.plan({ limited: true }), tofu: await planWith(tofu, UNDER_LIMITS) };
}

/** Leaves the fleet as it was. */
export async function changedPort({ trueup, tofu, name }, rounds) {
  note(`${name}: one changed port`);
  for (const tool of [trueup, tofu]) tool.edit('port');
  try {
    await trueup.plan({ ...SINCE, limited: false });
    const unrefreshed = await inTurn(
      rounds,
      () => trueup.plan(SINCE),
      (parallelism) => planWith(tofu, { limited: true, parallelism, flags: ['-refresh=false'] }),
    );
    return { unrefreshed, refreshed: { trueup: unrefreshed.trueup, tofu: await planWith(tofu, UNDER_LIMITS) } };
  } finally {
    for (const tool of [trueup, tofu]) tool.edit();
  }
}

/** The last use of a fleet. */
export async function changedLine({ trueup, tofu, name }, parallelism) {
  note(`${name}: apply of one changed line`);
  for (const tool of [trueup, tofu]) tool.edit('maximum');
  return { trueup: await trueup.apply(), tofu: { ...(await tofu.apply({ parallelism })), parallelism } };
}
