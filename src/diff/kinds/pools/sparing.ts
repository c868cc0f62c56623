/**
 * Under `elb` health checks, AWS would terminate every member for a mistyped check before the old one had taken effect
 * again. So the stack's pools ignore their load balancers while a registry's new check is watched.
 */
import type { Id } from '../../../model/id.js';
import { recordedChecks } from '../../../model/kinds/balancing/previous-checks.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { type Pool, type PoolFields, poolNameIn } from './pool.js';
import { healthCheckTypes } from './settings.js';

function isSpared({ fields, awsName }: Pool, { graph }: Scope): boolean {
  // A registry that is leaving the stack will not give the pool its health check back.
  const staying = registriesOf(fields).flatMap((id) => graph.withId(id)?.current ?? []);
  return staying.some(({ tags }) => recordedChecks(tags)?.pools.some((name) => name === awsName));
}

/** The pool's health check, as it is once no registry's check is being watched. */
export function observeHealthCheck(live: Pool, scope: Scope): PoolFields['healthCheck'] {
  return isSpared(live, scope) ? { ...live.fields.healthCheck, type: 'elb' } : live.fields.healthCheck;
}

/** The stack's pools that stay, and that replace the members which fail in this registry. */
export const poolsHeeding = (registry: Id, scope: Scope): Pool[] =>
  scope.graph
    .declaredOf('AutoScalingGroup')
    .flatMap(({ current }) => current ?? [])
    .filter((pool) => registriesOf(pool.fields).includes(registry) && observeHealthCheck(pool, scope).type === 'elb');

export function setHealthCheckType(pool: Pool, type: 'ec2' | 'elb', steps: Drafter, relations?: Relations): Draft {
  const summary = `let ${steps.label(pool.id)} ${type === 'elb' ? 'replace failing members again' : 'keep failing members meanwhile'}`;
  const input = { AutoScalingGroupName: poolNameIn(pool), HealthCheckType: healthCheckTypes({ type }, pool) };
  return steps.call(summary, 'autoscaling:UpdateAutoScalingGroup', input, relations);
}
