import { awsError } from './errors.js';
import { isWrite, type Service } from './request.js';

/** A call takes `cost` tokens from each of its buckets. An empty one answers with its `code`, or else its service's. */
type Bucket = ReturnType<typeof bucket> & { code?: string };
type Input = Record<string, unknown>;

const bucket = (name: string, size: number, refillPerSecond: number, cost = 1) => ({
  name,
  size,
  refillPerSecond,
  cost,
});

const COSTLY_WHEN_UNFILTERED = /^Describe(Instances|NetworkInterfaces|SecurityGroups|Snapshots|Volumes)$/;
const ROOMY_MUTATIONS =
  /^((Create|Delete)(Volume|NetworkInterface)|ModifyNetworkInterfaceAttribute|CreateLaunchTemplateVersion|ModifyLaunchTemplate|TerminateInstances)$/;
const RESOURCE_INTENSIVE =
  /^(CreateLoadBalancer|SetSubnets|AttachLoadBalancerToSubnets|DetachLoadBalancerFromSubnets)$/;

function ec2Buckets(action: string, input: Input): Bucket[] {
  if (COSTLY_WHEN_UNFILTERED.test(action) && Object.keys(input).length === 0) {
    return [bucket(`${action} unfiltered`, 50, 10)];
  }
  if (action.startsWith('Describe')) return [bucket(action, 100, 20)];
  if (action.endsWith('Tags')) return [bucket(action, 100, 10)];
  const instances = Array.isArray(input.InstanceIds) ? input.InstanceIds.length : Number(input.MaxCount ?? 1);
  if (/^(Run|Start)Instances$/.test(action))
    return [bucket(action, 5, 2), bucket(`${action} each`, 1000, 2, instances)];
  const requests = bucket(action, ROOMY_MUTATIONS.test(action) ? 100 : 50, 5);
  if (/^(Stop|Terminate)Instances$/.test(action)) return [requests, bucket(`${action} each`, 1000, 20, instances)];
  return [requests];
}

function elbCategory(action: string): Bucket {
  if (action.startsWith('Describe')) return bucket('non-mutating', 200, 50);
  if (RESOURCE_INTENSIVE.test(action)) return bucket('resource-intensive', 10, 0.2);
  return /^(Register|Deregister)/.test(action) ? bucket('registration', 20, 4) : bucket('mutating', 20, 3);
}

/** AWS does not say for how long a zone is busy with a change, so that bucket is a guess. */
function route53Buckets({ HostedZoneId, ChangeBatch }: Input): Bucket[] {
  const busyZone = { ...bucket(`zone ${HostedZoneId}`, 5, 5), code: 'PriorRequestNotComplete' };
  return [{ ...bucket('account', 50, 10), code: 'Throttling' }, ...(ChangeBatch ? [busyZone] : [])];
}

function bucketsFor(service: Service, action: string, input: Input): Bucket[] {
  if (service === 'ec2') return ec2Buckets(action, input);
  if (service === 'elb' || service === 'elbv2') return [bucket('account', 40, 10), elbCategory(action)];
  if (service === 'acm')
    return [/^(Describe|Delete|ListTags)/.test(action) ? bucket(action, 10, 10) : bucket(action, 5, 5)];
  if (service === 'route53') return route53Buckets(input);
  if (action === 'GetMetricData') return [bucket(action, 50, 50)];
  if (service === 'cloudwatch')
    return [isWrite({ service, action, input }) ? bucket(action, 3, 3) : bucket(action, 9, 9)];
  // AWS publishes no sizes for Auto Scaling, so this one is a guess.
  return service === 'autoscaling' ? [bucket('account', 40, 10)] : [];
}

export class Throttle {
  readonly #levels = new Map<string, { tokens: number; at: number }>();

  /** Takes the call's tokens from each of its buckets, or throws the service's throttling error and takes none. */
  admit(service: Service, action: string, input: Input, now: number): void {
    const after = bucketsFor(service, action, input).map(({ name, size, refillPerSecond, cost, code }) => {
      const key = `${service} ${name}`;
      const level = this.#levels.get(key) ?? { tokens: size, at: now };
      return { key, code, tokens: Math.min(size, level.tokens + ((now - level.at) / 1000) * refillPerSecond) - cost };
    });
    const roundingError = 1e-9;
    const empty = after.find(({ tokens }) => tokens < -roundingError);
    if (empty) {
      if (empty.code) throw awsError(service, empty.code, 'Rate exceeded');
      if (service === 'ec2') throw awsError(service, 'RequestLimitExceeded', 'Request limit exceeded.');
      throw awsError(service, service === 'autoscaling' ? 'Throttling' : 'ThrottlingException', 'Rate exceeded');
    }
    for (const { key, tokens } of after) this.#levels.set(key, { tokens, at: now });
  }
}
