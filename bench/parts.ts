/** The parts of the benchmark, in the order in which they run. Each gives a table, and says which of its targets are met. */
import { accessCosts } from './access.js';
import { changedLine, changedPort, firstApplyOf, limitedPlans, nameOf, plans, runningFleet } from './race.js';
import { accessTable, crowdTable, growthTable, raceTable, scaleTable, speedUp } from './report.js';
import { changedPortAmong, firstApplies, scale } from './scale.js';

/** Of a plan with no change, in the first release. */
const FIRST_CALLS = { small: 32, large: 234 };

const timesAsFast = (what, row, times, than = 'OpenTofu') => ({
  [`${what}: ${times} times as fast as ${than} (${speedUp(row).toFixed(1)})`]: speedUp(row) >= times,
});

const atMost = (what, value, most) => ({ [`${what}: at most ${most} (${Number(value.toFixed(2))})`]: value <= most });

/** The fleet on which each part races. */
const FLEETS = { small: 'small', since: 'large', large: 'large', equipped: 'equipped' };

/** `services` is the size of the large fleet, and the sandbox holds ten times as many. */
export function partsFor({ services, rounds }, isChosen) {
  const many = 10 * services;
  const setUps = {
    small: () => runningFleet(1),
    large: () => runningFleet(services),
    equipped: () => runningFleet(services, { isEquipped: true }),
  };
  const fleets = {};

  /** The fleets of all the chosen parts are set up side by side, and nothing is timed until all are done. */
  async function fleetFor(part) {
    for (const [other, name] of Object.entries(FLEETS)) if (isChosen(other)) fleets[name] ??= setUps[name]();
    await Promise.allSettled(Object.values(fleets));
    return fleets[FLEETS[part]];
  }

  async function race(fleet, firstCalls, isLimitedToo) {
    const { name } = fleet;
    const plan = await plans(fleet, rounds);
    const limited = isLimitedToo ? await limitedPlans(fleet) : undefined;
    const rows = {
      [`Plan, ${name}`]: plan,
      ...(limited && { [`Plan, ${name}, rate limits on`]: limited }),
      [`Apply of one changed line, ${name}`]: await changedLine(fleet, plan.tofu.parallelism),
    };
    for (const tool of [fleet.trueup, fleet.tofu]) tool.stop();
    const targets = {
      ...timesAsFast(`Plan, ${name}`, plan, 12),
      ...atMost(`Plan, ${name}, calls`, plan.trueup.calls, firstCalls + 2),
      ...(limited && {
        ...atMost(`Plan, ${name}, share of OpenTofu's calls`, plan.trueup.calls / plan.tofu.calls, 0.25),
        ...atMost(`Plan, ${name}, share of OpenTofu's memory`, plan.trueup.megabytes / plan.tofu.megabytes, 0.33),
        ...timesAsFast(`Plan, ${name}, rate limits on`, limited, 4),
      }),
    };
    return { rows, table: raceTable(rows), targets };
  }

  return {
    // This comes before any moto, whose end would add its CPU time to the run under way.
    async growth() {
      const [few, all] = [await firstApplies(services, rounds), await firstApplies(many, 1)];
      const what = `First apply, ${many} services, times the CPU time of ${services}`;
      return { table: growthTable([few, all]), targets: atMost(what, all.cpuSeconds / few.cpuSeconds, 11) };
    },

    async crowd() {
      const [one, all] = [await changedPortAmong(1, rounds), await changedPortAmong(many, rounds)];
      const what = `One changed port, ${many} services`;
      return {
        table: crowdTable([one, all]),
        targets: {
          ...atMost(`${what}, calls`, all.calls, 90),
          ...atMost(`${what}, times the time of one service`, all.seconds / one.seconds, 4),
        },
      };
    },

    small: async () => race(await fleetFor('small'), FIRST_CALLS.small, false),

    async since() {
      const { refreshed, unrefreshed } = await changedPort(await fleetFor('since'), rounds);
      const what = `One changed port, ${nameOf(services)}, rate limits on`;
      return {
        table: raceTable({ [what]: refreshed, 'The same, OpenTofu with `-refresh=false`': unrefreshed }),
        targets: { ...timesAsFast(what, refreshed, 40), ...timesAsFast(what, unrefreshed, 4, '-refresh=false') },
      };
    },

    large: async () => race(await fleetFor('large'), FIRST_CALLS.large, true),

    async equipped() {
      const row = await limitedPlans(await fleetFor('equipped'));
      const what = `Plan, ${nameOf(services)}, equipped, rate limits on`;
      return { table: raceTable({ [what]: row }), targets: timesAsFast(what, row, 4) };
    },

    async scale() {
      const [few, all] = [await scale(services, rounds), await scale(many, rounds)];
      const what = `Plan, ${many} services`;
      return {
        table: scaleTable([few, all]),
        targets: {
          ...atMost(`${what}, times the time of ${services}`, all.seconds / few.seconds, 10),
          ...atMost(`${what}, times the memory of ${services}`, all.megabytes / few.megabytes, 10),
          ...atMost(`${what}, seconds of the diff`, all.diffSeconds, 1),
        },
      };
    },

    async access() {
      const costs = await accessCosts(many, rounds);
      const targets = costs.map(({ name, plain, analysed }) =>
        atMost(`${name}, times the CPU time without the analysis`, analysed.seconds / plain.seconds, 1.25),
      );
      return { table: accessTable(costs), targets: Object.assign({}, ...targets) };
    },

    async applies() {
      const rows = {};
      for (const size of [1, services]) rows[`First apply, ${nameOf(size)}`] = await firstApplyOf(size);
      return { table: raceTable(rows), targets: {} };
    },
  };
}
