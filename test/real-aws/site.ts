import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { SSM } from '@aws-sdk/client-ssm';
import { systemClock } from '../../src/aws/clock.js';
import { apply, plan } from '../../src/index.js';
import { ProgressText } from '../../src/report/progress-text.js';
import { PLAIN } from '../../src/report/terminal.js';
import { openSession } from '../../src/workflows/session.js';
import { readStatus } from '../../src/workflows/status.js';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

/** The examples name their zones. */
export const REGION = 'us-east-1';

/** Where a trial runs: one stack's name in the account that the credentials lead to, or in a sandbox. */
export class Site {
  /**
   * `send(dnsName)` makes one request. With `isInstant`, the account is an emulator that shows every change at once,
   * so no pause lasts more than a moment.
   */
  constructor({ stack, account, send, log, signal, sandbox, settleSeconds, isInstant = false, requestsASecond = 5 }) {
    Object.assign(this, { stack, account, send, log, signal, sandbox, settleSeconds, isInstant, requestsASecond });
    this.clock = sandbox?.clock ?? systemClock;
    this.ec2 = this.client('ec2');
    this.elbv2 = this.client('elbv2');
    this.autoscaling = this.client('autoscaling');
  }

  client(service, config = {}) {
    const Client = { ec2: EC2, elbv2: ElasticLoadBalancingV2, autoscaling: AutoScaling, ssm: SSM }[service];
    const requestHandler = { connectionTimeout: 20_000, socketTimeout: 20_000 };
    const client = new Client({ region: REGION, maxAttempts: 8, requestHandler, ...config });
    this.sandbox?.attach(service, client);
    return client;
  }

  pause(seconds) {
    return this.clock.sleep(1000 * (this.isInstant ? Math.min(seconds, 0.5) : seconds), { signal: this.signal });
  }

  /** Tries until the attempt stops throwing, or its time is up. */
  async retrying(attempt, seconds) {
    for (const deadline = this.clock.now() + 1000 * (this.isInstant ? 0 : seconds); ; await this.pause(2)) {
      try {
        return await attempt();
      } catch (error) {
        if (this.clock.now() >= deadline) throw error;
      }
    }
  }

  /** Each step that ends is added to `ended`, with the time, whether or not the apply succeeds. */
  apply(manifests, options = {}, ended = []) {
    const text = new ProgressText(PLAIN, true);
    const onProgress = (event) => {
      if (event.type === 'done' || event.type === 'failed') ended.push({ ...event, at: this.clock.now() });
      const line = text.take(event);
      if (line) this.log(line.replace(/^\[.*?\]/, ' '));
    };
    const { sandbox, signal, settleSeconds } = this;
    return apply(this.#load(manifests), { sandbox, signal, settleSeconds, onProgress, ...options });
  }

  plan(manifests) {
    return plan(this.#load(manifests), { sandbox: this.sandbox });
  }

  async resourcesOf(manifests) {
    return (await readStatus(await openSession(this.#load(manifests), { emulator: this.sandbox }))).resources;
  }

  #load(manifests) {
    return manifests.with('Stack', { account: this.account }).load({ stack: this.stack });
  }
}
