import type { Clock } from './clock.js';
import { serviceOf } from './services.js';

type Rate = [bucket: string, perSecond: number];

export const isRead = (call: string): boolean => /:(Describe|Get|List|Head)/.test(call);

function ec2Rate(call: string): number {
  if (isRead(call)) return 20;
  if (/:(Run|Start)Instances$/.test(call)) return 2;
  return call.endsWith('Tags') ? 10 : 5;
}

function elbRates(service: string, call: string): Rate[] {
  const account: Rate = [service, 10];
  if (isRead(call)) return [account];
  if (/:(CreateLoadBalancer|\w+Subnets)$/.test(call)) return [[`${service} heavy`, 0.2], account];
  return [/:(Der|R)egister/.test(call) ? [`${service} registration`, 4] : [`${service} write`, 3], account];
}

/** The documented refill rates of the token buckets that a call drains, narrowest first. */
function ratesOf(call: string): Rate[] {
  const service = serviceOf(call);
  if (service === 'ec2') return [[call, ec2Rate(call)]];
  if (service === 'elb' || service === 'elbv2') return elbRates(service, call);
  if (service === 'acm') return [[call, /:(Describe|Delete|ListTags)/.test(call) ? 10 : 5]];
  if (service === 'route53') return [[service, 10]];
  if (service === 'cloudwatch') return [[call, isRead(call) ? 9 : 3]];
  // The other services publish no figures.
  return [[service, service === 'autoscaling' ? 5 : 20]];
}

/** Lets calls go at full speed until AWS throttles one, and then at the rate at which its buckets refill. */
export class Pacer {
  readonly #nextTurn = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  async awaitTurn(call: string, signal?: AbortSignal): Promise<void> {
    for (const [bucket, perSecond] of ratesOf(call)) {
      const next = this.#nextTurn.get(bucket);
      if (next === undefined) continue;
      const now = this.clock.now();
      this.#nextTurn.set(bucket, Math.max(next, now) + 1000 / perSecond);
      if (next > now) await this.clock.sleep(next - now, { signal });
    }
  }

  isSlowed(call: string): boolean {
    return ratesOf(call).some(([bucket]) => this.#nextTurn.has(bucket));
  }

  slowDown(call: string): void {
    for (const [bucket, perSecond] of ratesOf(call)) {
      if (!this.#nextTurn.has(bucket)) this.#nextTurn.set(bucket, this.clock.now() + 1000 / perSecond);
    }
  }
}
