/** The policies of `scaling.metric`, `steps` and `predictive`. Those that others made stay. */
import { addressOf } from '../../../model/address.js';
import { groupByEach, orNothing, sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import { type Policy, policyPart, readPolicy, trackedBy, writePolicy } from '../../../model/kinds/pools/policies.js';
import { othersOf } from '../../../model/kinds/pools/pool-extras.js';
import { countsRequests, type MetricSource, nameOfStepping } from '../../../model/kinds/pools/scaling.js';
import { isRecorded } from '../../../model/ownership.js';
import { placeholder } from '../../../model/placeholder.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Graph, Node } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { type BeforePolicies, deletePolicyNamed, policyRelations, putPolicy } from './policy-calls.js';
import { type Pool, type PoolFields, poolNameIn, type Steps } from './pool.js';
import { clearTracking, putTracking, requestsLabel } from './scaling.js';

type PoolSpec = Spec<'AutoScalingGroup'>;

function firesBelow(alarm: string, { graph }: Scope): boolean {
  const { below, atMost } = graph.at<'Alarm'>(addressOf('Alarm', alarm))?.declared?.spec ?? {};
  return (below ?? atMost) !== undefined;
}

export function resolvePolicies(spec: PoolSpec, pool: Pool | undefined, scope: Scope): Policy[] | undefined {
  const { metric = [], steps = [], predictive } = spec.scaling;
  const labelFor = (source: MetricSource, field: string) =>
    countsRequests(source) ? requestsLabel(spec, field, scope) : undefined;
  // Reading back what would be written settles every default, and sees a dimension that names the pool itself.
  const name = pool?.awsName ?? spec.awsName ?? scope.node.id;
  const settled = (policy: Policy) => readPolicy(policy.name, writePolicy(policy, name), name);
  const policies: Policy[] = [
    ...metric.map((one) => settled({ ...one, type: 'metric', requestsTo: labelFor(one, 'metric') })),
    ...steps.map((one): Policy => {
      const alarm = one.alarm.name;
      return { ...one, type: 'steps', name: nameOfStepping(one), alarm, isFalling: firesBelow(alarm, scope) };
    }),
    ...(predictive
      ? [settled({ ...predictive, type: 'predictive', requestsTo: labelFor(predictive, 'predictive') })]
      : []),
  ];
  return orNothing(sortBy(policies, (policy) => policy.name));
}

/** The policies that are wanted or recorded. Which alarm calls one is that alarm's field. */
export function observePolicies({ facts, tags }: Pool, wanted: Policy[] = []): Policy[] | undefined {
  const own = (facts.extras?.policies ?? []).flatMap(({ name, form = { type: 'other', name } }): Policy[] => {
    const given = wanted.find((one) => one.name === name);
    if (!given && !isRecorded(tags, policyPart(form))) return [];
    return [form.type === 'steps' && given?.type === 'steps' ? { ...form, alarm: given.alarm } : form];
  });
  return orNothing(own);
}

/** A policy that changes its type or its built-in metric is deleted first, since another may be about to take the metric. */
const identityOf = (policy: Policy) => `${policy.type} ${policy.type === 'metric' && trackedBy(policy)} ${policy.name}`;

const compare = (existing: PoolFields, wanted: PoolFields) =>
  diffSet(existing.scaling.policies ?? [], wanted.scaling.policies ?? [], identityOf);

export const deletePolicy = ({ name }: Policy, steps: Steps, relations?: Relations): Draft =>
  deletePolicyNamed(`delete the policy ${name}`, name, steps, relations);

const scalesByForecast = (policy: Policy | undefined) => policy?.type === 'predictive' && !policy.forecastOnly;

function checkRivals(policy: Policy, existing: PoolFields, steps: Steps): void {
  const metric = policy.type === 'metric' && trackedBy(policy);
  for (const other of othersOf(steps.live?.facts.extras?.policies, existing.scaling.policies)) {
    const isRival = metric
      ? other.metric === metric && (!policy.requestsTo || other.label === policy.requestsTo)
      : scalesByForecast(policy) && scalesByForecast(other.form);
    const cause = `The policy ${other.name} already ${metric ? 'tracks this metric' : 'scales by a forecast'}, and AWS allows one that does.`;
    if (isRival) steps.refuse(`/spec/scaling/${policy.type}`, cause, `To take it over, give "name: ${other.name}".`);
  }
}

const newArnOf = ({ address }: Node, policy: string): Id => placeholder(`${address}:policy:${policy}`);

export function policyInPlaceholder(text: string): { pool: string; name: string } | undefined {
  const [, pool, name] = /^<new:([^:]+):policy:(.+)>$/.exec(text) ?? [];
  return pool && name ? { pool, name } : undefined;
}

function putPolicies(existing: PoolFields, wanted: PoolFields, steps: Steps, before: BeforePolicies) {
  const { added, kept } = compare(existing, wanted);
  const changed = kept.filter((pair) => differs(pair.existing, pair.wanted)).map((pair) => pair.wanted);
  for (const policy of [...added, ...changed]) {
    const { name, type, requestsTo } = policy;
    checkRivals(policy, existing, steps);
    putPolicy(`set the policy ${name}`, name, writePolicy(policy, poolNameIn(steps)), steps, {
      ...(type === 'steps' && added.includes(policy) && { produces: newArnOf(steps.node, name) }),
      ...policyRelations(Boolean(requestsTo), wanted, before),
    });
  }
}

export function changeScaling(existing: PoolFields, wanted: PoolFields, steps: Steps, attached: Draft[]): void {
  const deleted = compare(existing, wanted).removed.map((policy) => deletePolicy(policy, steps));
  const untracked = clearTracking(existing, wanted, steps);
  putTracking(existing, wanted, steps, { cleared: deleted, attached });
  putPolicies(existing, wanted, steps, { cleared: [...deleted, ...untracked], attached });
}

/** By the name of each alarm that their manifests scale on. */
const poolsByAlarm = (graph: Graph) =>
  groupByEach(
    graph.declaredOf('AutoScalingGroup'),
    ({ declared }) => new Set(declared.spec.scaling.steps?.map(({ alarm }) => alarm.name)),
  );

export const poolsScaledBy = ({ graph, node }: Scope<'Alarm'>) =>
  graph.index(poolsByAlarm).get(node.declared?.name ?? '') ?? [];

/** The ARNs of the step policies that the alarm is to call. */
export const policiesCalledBy = (scope: Scope<'Alarm'>): string[] =>
  poolsScaledBy(scope).flatMap((pool) =>
    (scope.graph.wantedBy(pool)?.scaling.policies ?? []).flatMap((policy) => {
      if (policy.type !== 'steps' || policy.alarm !== scope.node.declared?.name) return [];
      const live = pool.current?.facts.extras?.policies?.find(({ name }) => name === policy.name);
      return (live?.form?.type === 'steps' && live.arn) || newArnOf(pool, policy.name);
    }),
  );
