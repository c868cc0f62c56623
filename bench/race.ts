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

/** The first plans fill the proxies' memory, and are not counted. */
const warmUp = ({ trueup, tofu }) => Promise.all([trueup.plan(), tofu.plan()]);

/** Both tools, each with the fleet applied. */
export async function runningFleet(services) {
  const { trueup, tofu } = await bothWith(services);
  note(`${nameOf(services)}: first apply`);
  const firstApply = { trueup: await trueup.apply(), tofu: { ...(await tofu.apply()), parallelism: 50 } };
  await warmUp({ trueup, tofu });
  return { trueup, tofu, firstApply, name: nameOf(services) };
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

/** Its set-up is not timed, so the two tools make theirs side by side, and OpenTofu with all its pauses at once. */
export async function equippedPlans(services) {
  const { trueup, tofu } = await bothWith(services, { isEquipped: true });
  const name = `${nameOf(services)}, equipped`;
  try {
    note(`${name}: set-up`);
    await Promise.all([
      trueup.apply().then(() => trueup.plan()),
      tofu.apply({ parallelism: 250 }).then(() => tofu.plan()),
    ]);
    return await limitedPlans({ trueup, tofu, name });
  } finally {
    for (const tool of [trueup, tofu]) tool.stop();
  }
}
