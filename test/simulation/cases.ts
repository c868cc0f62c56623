/** A case is plain JSON, so that it can be printed, replayed and shrunk. One seed gives one case. */
import fc from 'fast-check';
import { DETOURS } from './detours.js';
import { DRIFTS } from './drift.js';
import { CHOICES } from './stacks.js';

/** How often each set of parts comes up. Most have a load balancer, since only those have traffic to judge. */
const THEMES = [
  [1, 'machines'],
  [1, 'machines', 'volume'],
  [1, 'machines', 'nic'],
  [1, 'machines', 'volume', 'nic'],
  [1, 'machines', 'nat'],
  [1, 'machines', 'routes', 'guest'],
  [1, 'pool'],
  [22, 'machines', 'balancer'],
  [3, 'machines', 'balancer', 'volume'],
  [2, 'machines', 'balancer', 'nic'],
  [2, 'machines', 'balancer', 'nat'],
  [3, 'machines', 'balancer', 'routes', 'guest'],
  [7, 'machines', 'classic'],
  [10, 'pool', 'balancer'],
  [4, 'pool', 'classic'],
  [4, 'pool', 'machines', 'balancer', 'classic'],
];

/** The settings that move traffic between target groups, which an edit picks as often as all others together. */
const ROUTING = /^(balancer\.(rules|api|apiPath|forward)|targets\.(port|members))$/;

const REPLACEABLE = {
  network: ['Subnet/a', 'RouteTable/public', 'InternetGateway/main'],
  group: ['SecurityGroup/web'],
  machines: ['Instance/one', 'ElasticIp/machine'],
  nic: ['NetworkInterface/extra'],
  nat: ['NatGateway/out'],
  balancer: ['LoadBalancer/front', 'TargetGroup/main'],
  classic: ['ClassicLoadBalancer/legacy'],
  pool: ['AutoScalingGroup/app', 'LaunchTemplate/app'],
};

const oneOf = (values) => fc.constantFrom(...values);
const sometimes = (arbitrary, oneIn) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary, weight: 1 });

/** `at` picks one of the plan's writes, counting round. */
const at = fc.nat(60);
const sequel = oneOf(['same', 'same', 'other', 'back', 'destroy']);
const incident = fc.oneof(
  { weight: 3, arbitrary: fc.constant(undefined) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant('crash before a write'), at, sequel }) },
  { weight: 4, arbitrary: fc.record({ type: fc.constant('crash after a write'), at, sequel }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('expired credentials'), at, sequel }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('stalled holder'), at, sequel }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('two applies'), at, sequel }) },
);

const WEATHER = {
  latency: 2,
  pages: 4,
  lag: 5,
  flicker: 10,
  throttling: 8,
  'server errors': 8,
  timeouts: 8,
  'lost replies': 4,
};

function casesAbout(theme) {
  const parts = ['network', 'group', ...theme, ...(theme.includes('balancer') ? ['targets'] : [])];
  // JSON has no undefined, and null also means the default.
  const settings = parts.flatMap((part) =>
    Object.entries(CHOICES[part]).map(([key, values]) => [`${part}.${key}`, values.map((value) => value ?? null)]),
  );
  const switches = theme.map((part) => [part, [true, false]]);
  const detours = Object.keys(DETOURS).filter((name) => parts.includes(DETOURS[name].needs ?? 'network'));
  const before = fc.record({
    ...Object.fromEntries(settings.map(([key, values]) => [key, sometimes(oneOf(values.slice(1)), 4)])),
    ...Object.fromEntries(theme.map((part) => [part, oneOf([...Array(15).fill(true), undefined])])),
    'network.home': oneOf([undefined, 'shared']),
    ...(theme.includes('balancer') && {
      'balancer.type': oneOf([undefined, 'application']),
      'balancer.rules': oneOf(CHOICES.balancer.rules),
    }),
  });
  const editOf = (start, most) => {
    const changeOf = ([key, values]) => {
      const now = start[key] ?? (key.includes('.') ? values[0] : false);
      return fc.tuple(fc.constant(key), oneOf(values.filter((value) => value !== now)));
    };
    const routing = settings.filter(([key]) => ROUTING.test(key));
    const sets = [[...settings, ...switches], routing].filter(({ length }) => length > 0);
    return fc
      .array(fc.oneof(...sets.map((set) => fc.oneof(...set.map(changeOf)))), { minLength: 1, maxLength: most })
      .map(Object.fromEntries);
  };
  return before.chain((start) =>
    fc.record({
      before: fc.constant(start),
      edit: fc.oneof(
        { weight: 9, arbitrary: editOf(start, 4) },
        { weight: 1, arbitrary: before.map((other) => resetTo(start, other)) },
      ),
      secondEdit: editOf(start, 2),
      replace: sometimes(oneOf(parts.flatMap((part) => REPLACEABLE[part] ?? [])), 8),
      drift: sometimes(
        fc.subarray(
          parts.flatMap((part) => Object.keys(DRIFTS[part] ?? {})),
          { minLength: 1, maxLength: 2 },
        ),
        3,
      ),
      weather: fc.record(
        Object.fromEntries(Object.entries(WEATHER).map(([name, oneIn]) => [name, sometimes(fc.constant(true), oneIn)])),
      ),
      isHurried: sometimes(fc.constant(true), 12),
      // The faults mostly meet a change, and sometimes the first apply or the last.
      under: sometimes(oneOf(['creation', 'destroy']), 8),
      incident,
      luck: fc.nat(9999),
      detour: sometimes(oneOf(detours), 3),
    }),
  );
}

/** The edit that turns one stack into an unrelated one. */
const resetTo = (start, other) =>
  Object.fromEntries(
    Object.keys(start).flatMap((key) => (start[key] === other[key] ? [] : [[key, other[key] ?? null]])),
  );

const cases = fc.oneof(...THEMES.map(([weight, ...theme]) => ({ weight, arbitrary: casesAbout(theme) })));

export const caseOf = (seed) => JSON.parse(JSON.stringify(fc.sample(cases, { seed, numRuns: 1, unbiased: true })[0]));

const omit = (object, key) => Object.fromEntries(Object.entries(object).filter(([name]) => name !== key));

function* simplerThan(given) {
  for (const key of ['incident', 'detour', 'drift', 'isHurried', 'under', 'replace', 'weather', 'secondEdit'])
    if (given[key]) yield omit(given, key);
  if (given.incident && given.incident.sequel !== 'same')
    yield { ...given, incident: { ...given.incident, sequel: 'same' } };
  if (given.drift?.length > 1) for (const name of given.drift) yield { ...given, drift: [name] };
  for (const field of ['weather', 'edit', 'secondEdit', 'before'])
    for (const key of Object.keys(given[field] ?? {})) yield { ...given, [field]: omit(given[field], key) };
}

/** Drops one thing at a time, for as long as the case still fails. */
export async function shrink(given, fails) {
  for (const simpler of simplerThan(given)) if (await fails(simpler)) return shrink(simpler, fails);
  return given;
}
