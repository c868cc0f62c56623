/** How a target group checks its targets. */
import { differs } from '../../../model/json.js';
import { attributesIn } from '../../../model/kinds/balancing/attribute-fields.js';
import { HEALTH_CHECK_FIELDS, targetGroup as model } from '../../../model/kinds/balancing/target-group.js';
import type { Fields } from '../../../model/kinds/index.js';
import { writeSettings } from '../../../model/setting.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { elbv2Tags } from '../../contract/ownership.js';
import { changedEntries } from '../../sets/diff-set.js';
import { guardChecks } from './targets/check-guard.js';
import { targetsIn } from './targets/health.js';
import { lagOf } from './targets/settling.js';

type Group = Fields<'TargetGroup'>;
type Steps = Drafter<'TargetGroup'>;

const functionCheckInput = ({ enabled, protocol, port, ...check }: Group['healthCheck']) => ({
  HealthCheckEnabled: enabled,
  ...(enabled && writeSettings(HEALTH_CHECK_FIELDS, check)),
});

export const healthCheckInput = ({ healthCheck: check, protocolVersion }: Group) => ({
  ...(check.enabled === undefined ? writeSettings(HEALTH_CHECK_FIELDS, check) : functionCheckInput(check)),
  Matcher: check.codes ? { [protocolVersion === 'grpc' ? 'GrpcCode' : 'HttpCode']: check.codes } : undefined,
});

export function setHealthCheck(existing: Group, wanted: Group, steps: Steps, summary = 'change the health check') {
  if (!differs(existing.healthCheck, wanted.healthCheck)) return undefined;
  const input = { TargetGroupArn: steps.id, ...healthCheckInput(wanted) };
  const lags = existing.healthCheck.port === wanted.healthCheck.port ? undefined : lagOf(steps.id, steps);
  // AWS does not say that a function is still invoked between the start of its checks and their first result.
  const isStarted = existing.healthCheck.enabled === false && wanted.healthCheck.enabled;
  const isInvoked = Boolean(steps.live?.facts.balancers.length) && targetsIn(steps.id, steps).length > 0;
  const downtime = isStarted && isInvoked && 'its function may get no requests until it has passed its first check';
  return steps.call(summary, 'elbv2:ModifyTargetGroup', input, { stage: 'join', lags, hazards: { downtime } });
}

function putBack(changed: Group, previous: Group, steps: Steps): void {
  setHealthCheck(changed, previous, steps, 'put the health check back');
  const Attributes = toAwsTags(
    changedEntries(attributesIn(model.fields, changed), attributesIn(model.fields, previous)),
  );
  if (Attributes.length === 0) return;
  const summary = `turn the proxy protocol ${previous.proxyProtocol ? 'on' : 'off'} again`;
  steps.call(summary, 'elbv2:ModifyTargetGroupAttributes', { TargetGroupArn: steps.id, Attributes });
}

const checksOf = ({ healthCheck, proxyProtocol }: Group) => ({ healthCheck, proxyProtocol });

/** `checked` and `attributed` are the calls that set the health check and the attributes, where there are any. */
export function guardGroupChecks(
  existing: Group,
  wanted: Group,
  { checked, attributed }: Record<'checked' | 'attributed', Draft | undefined>,
  steps: Steps,
): void {
  const isProxyChanged = existing.proxyProtocol !== wanted.proxyProtocol;
  const calls = [checked, isProxyChanged ? attributed : undefined];
  const change = { existing: checksOf(existing), wanted: checksOf(wanted), calls };
  const isWatched = guardChecks(change, elbv2Tags, steps, ({ healthCheck, proxyProtocol }) =>
    putBack(wanted, { ...wanted, healthCheck, proxyProtocol }, steps),
  );
  if (isWatched && isProxyChanged && wanted.healthCheck.protocol === 'tcp')
    steps.warn(
      'A tcp health check passes whether or not the targets expect the PROXY header, so a mismatch would not be put back. Check them by http on the traffic port.',
    );
}
