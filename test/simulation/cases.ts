/** A case is plain JSON, so that it can be printed, replayed and shrunk. One seed gives one case. */
import fc from 'fast-check';
import { DETOURS } from './detours.js';
import { DRIFTS } from './drift.js';
import { CHOICES } from './stacks.js';

/** Parts that have to do with each other. */
const THEMES = [
  ['machines'],
  ['machines', 'volume', 'alarm'],
  ['machines', 'nic'],
  ['machines', 'volume', 'nic'],
  ['machines', 'nat', 'client'],
  ['machines', 'routes', 'guest'],
  ['machines', 'balancer'],
  ['machines', 'balancer', 'client'],
  ['machines', 'balancer', 'volume', 'alarm'],
  ['machines', 'balancer', 'routes', 'guest'],
  ['machines', 'balancer', 'nat', 'nic', 'client'],
  ['machines', 'balancer', 'hosting'],
  ['machines', 'balancer', 'listeners'],
  ['machines', 'balancer', 'client', 'ipv6'],
  ['machines', 'balancer', 'client', 'perimeter'],
  ['machines', 'nat', 'nic', 'client', 'ipv6', 'perimeter'],
  ['pool', 'balancer', 'ipv6', 'perimeter'],
  ['machines', 'visit'],
  ['machines', 'visit', 'listeners'],
  ['pool', 'visit'],
  ['machines', 'balancer', 'dns', 'certificate'],
  ['machines', 'role', 'dns'],
  ['machines', 'classic'],
  ['machines', 'classic', 'balancer', 'dns', 'certificate'],
  ['pool', 'client'],
  ['pool', 'balancer'],
  ['pool', 'balancer', 'listeners'],
  ['pool', 'balancer', 'dns', 'certificate', 'role', 'alarm'],
  ['pool', 'balancer', 'deploy'],
  ['pool', 'balancer', 'deploy', 'alarm'],
  ['pool', 'visit', 'deploy'],
  ['pool', 'classic', 'client'],
  ['pool', 'machines', 'balancer', 'classic', 'alarm'],
];

/** Settings under which a load balancer serves nobody. */
const SILENT = {
  'machines.state': 'stopped',
  'pool.attached': false,
  'pool.size': 0,
  'network.tableB': 'none',
  'network.wayOut': 'none',
};

/** Settings whose change replaces a load balancer or closes its port, which is downtime and leaves nothing to judge. */
const DISRUPTIVE =
  /^network\.(home|range|zone)|^(balancer|classic)\.(type|scheme|awsName|port|protocol|instancePort)$|^visit\.port$/;

/** The settings that move traffic between targets. In a case that serves, they get a share of the edits. */
const ROUTING = /^(balancer|visit)\.(rules|api|apiPath|forward)$|^targets\.port$|\.members$/;

/** The settings that cut and open paths. They too get a share of the edits. */
const ACCESS =
  /^client\.|^network\.(tableB|wayOut)$|^nat\.via$|^group\.egress$|\.allowFrom$|^perimeter\.acl|^ipv6\.(wayOut|clients)$/;

/** The settings of the optional services, which also get a share. */
const OPTIONAL = /^(dns|certificate|role)\./;

const REPLACEABLE = {
  network: ['Subnet/a', 'RouteTable/public', 'InternetGateway/main'],
  group: ['SecurityGroup/web'],
  machines: ['Instance/one', 'ElasticIp/machine'],
  nic: ['NetworkInterface/extra'],
  nat: ['NatGateway/out'],
  ipv6: ['EgressOnlyGateway/out'],
  perimeter: ['NetworkAcl/edge', 'VpcEndpoint/sts', 'VpcEndpoint/s3', 'PrefixList/offices'],
  balancer: ['LoadBalancer/front', 'TargetGroup/main'],
  visit: ['ListenerRules/site', 'TargetGroup/main'],
  classic: ['ClassicLoadBalancer/legacy'],
  alarm: ['Alarm/watch'],
  dns: ['DnsRecord/extra', 'LoadBalancer/front', 'ClassicLoadBalancer/legacy'],
  certificate: ['Certificate/site'],
  role: ['Role/app'],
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

const hasTargetGroups = (theme) => theme.includes('balancer') || theme.includes('visit');

/** A case that `serves` starts from a working service, and keeps to changes that should lose no request. */
function casesAbout(theme, serves) {
  const parts = ['network', 'group', ...theme, ...(hasTargetGroups(theme) ? ['targets'] : [])];
  // JSON has no undefined, and null also means the default.
  const settings = parts.flatMap((part) =>
    Object.entries(CHOICES[part])
      .map(([key, values]) => [`${part}.${key}`, values.map((value) => value ?? null)])
      .map(([key, values]) => [key, values.filter((value) => !serves || value !== SILENT[key])])
      .filter(([, values]) => values.length > 1),
  );
  const switches = theme.map((part) => [part, [true, false]]);
  const matching = (pattern) => settings.filter(([key]) => pattern.test(key));
  const usual = serves
    ? [settings.filter(([key]) => !DISRUPTIVE.test(key)), matching(ROUTING)]
    : [[...settings, ...switches]];
  const shares = [
    serves && !theme.includes('client') ? [] : matching(ACCESS),
    matching(OPTIONAL),
    ...Array(2).fill(matching(/^deploy\.release$/)),
  ];
  const editable = [...usual, ...shares.filter(({ length }) => length > 0)];
  const detours = Object.keys(DETOURS).filter((name) => parts.includes(DETOURS[name].needs ?? 'network'));
  const before = fc.record({
    ...Object.fromEntries(settings.map(([key, values]) => [key, sometimes(oneOf(values.slice(1)), 4)])),
    ...Object.fromEntries(theme.map((part) => [part, oneOf([...Array(7).fill(true), serves || undefined])])),
    'network.home': oneOf([undefined, 'shared']),
    ...(theme.includes('balancer') && {
      'balancer.type': oneOf([undefined, 'application', 'application']),
      'balancer.rules': oneOf(CHOICES.balancer.rules),
    }),
    ...((theme.includes('ipv6') || theme.includes('perimeter')) && { 'network.home': oneOf([undefined]) }),
    // A host and its guest share a VPC.
    ...(theme.includes('visit') && { 'network.home': oneOf(['shared']), 'visit.rules': oneOf(CHOICES.visit.rules) }),
    ...(theme.includes('listeners') && theme.includes('balancer') && { 'balancer.type': oneOf(['application']) }),
    ...(theme.includes('hosting') && { 'network.home': oneOf(['shared']), 'balancer.type': oneOf(['application']) }),
  });
  const editOf = (start, most) => {
    const changeOf = ([key, values]) => {
      const now = start[key] ?? (key.includes('.') ? values[0] : false);
      return fc.tuple(fc.constant(key), oneOf(values.filter((value) => value !== now)));
    };
    return fc
      .array(fc.oneof(...editable.map((set) => fc.oneof(...set.map(changeOf)))), { minLength: 1, maxLength: most })
      .map(Object.fromEntries);
  };
  return before.chain((start) =>
    fc.record({
      before: fc.constant(start),
      edit: fc.oneof(
        { weight: 9, arbitrary: editOf(start, 4) },
        { weight: serves ? 0 : 1, arbitrary: before.map((other) => resetTo(start, other)) },
      ),
      secondEdit: editOf(start, 2),
      replace: sometimes(oneOf(parts.flatMap((part) => REPLACEABLE[part] ?? [])), 8),
      drift: sometimes(
        fc.subarray(
          parts.flatMap((part) => Object.keys(DRIFTS[part] ?? {})),
          { minLength: 1, maxLength: 2 },
        ),
        serves ? 8 : 3,
      ),
      weather: fc.record(
        Object.fromEntries(Object.entries(WEATHER).map(([name, oneIn]) => [name, sometimes(fc.constant(true), oneIn)])),
      ),
      isHurried: serves ? fc.constant(undefined) : sometimes(fc.constant(true), 6),
      // The faults mostly meet a change, and sometimes the first apply or the last.
      under: serves ? fc.constant(undefined) : sometimes(oneOf(['creation', 'destroy']), 6),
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

const hasBalancer = (theme) => hasTargetGroups(theme) || theme.includes('classic');

const serving = THEMES.filter(hasBalancer).map((theme) => casesAbout(theme, true));

/** Seeds take these in turn, so that the first few dozen reach every theme. Three in four start from a working service. */
const SORTS = [...serving, ...THEMES.map((theme) => casesAbout(theme, false)), ...Array(3).fill(serving).flat()];

export const SORT_COUNT = SORTS.length;

export const caseOf = (seed) =>
  JSON.parse(JSON.stringify(fc.sample(SORTS[(seed - 1) % SORTS.length], { seed, numRuns: 1, unbiased: true })[0]));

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
