import { digest } from './data.js';
import { refuse } from './errors.js';
import type { PolicyDocument } from './iam/policy.js';
import type { SandboxState, TransitionKind } from './state.js';

export interface SandboxOptions {
  account?: string;
  region?: string;
  /** A cap on every page, to force paging. */
  pageSize?: number;
  /** Apply AWS's documented token buckets. */
  throttle?: boolean;
  /** How long a new resource is missing from reads and unknown to other calls. */
  lagSeconds?: number;
  /** How long a change of records takes to reach every name server. AWS promises no limit. */
  dnsSyncSeconds?: number;
  /** Shuffle lists, and produce short and empty pages. */
  seed?: number;
  /** Enforce the default counts per region, such as five VPCs. */
  regionalQuotas?: boolean;
  /** The IAM policy that clients are held to. With none, they may do anything. */
  policy?: PolicyDocument | undefined;
  /** A network load balancer leaves a target group at weight 0 unchecked. Whether AWS does is not known. */
  networkSkipsWeightZero?: boolean;
}

/** What every handler works on: the state, and who is asking. */
export class Cloud {
  /** False for calls made by hand and for what AWS does by itself, which see no lag and no forced paging. */
  servingClient = false;
  /** Something changed since the health checks last looked. */
  changed = true;
  /** Each sees the state after every round of health checks. */
  readonly watchers = new Set<(state: SandboxState) => void>();
  #draws = 0;

  constructor(
    readonly state: SandboxState,
    public options: SandboxOptions,
  ) {}

  get now(): number {
    return this.state.now;
  }

  get zones(): string[] {
    return [...'abcdef'].map((letter) => this.state.region + letter);
  }

  get shuffling(): boolean {
    return this.servingClient && this.options.seed !== undefined;
  }

  arn(service: string, resource: string): string {
    return `arn:aws:${service}:${this.state.region}:${this.state.account}:${resource}`;
  }

  /** The digits start with a counter, so that ids sort in order of creation. */
  newHex(length: number): string {
    const serial = ++this.state.idCounter;
    return ((0xa10000 + serial).toString(16) + digest(String(serial))).slice(0, length);
  }

  newId(prefix: string): string {
    return `${prefix}-0${this.newHex(16)}`;
  }

  newUuid(): string {
    return this.newHex(32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }

  /** From 198.18.0.0/15, which is reserved for tests. */
  newPublicIp(): string {
    const serial = ++this.state.idCounter;
    return `198.${18 + ((serial >> 16) & 1)}.${(serial >> 8) & 255}.${serial & 255}`;
  }

  schedule(kind: TransitionKind, id: string, seconds: number): void {
    const at = this.now + Math.round(seconds * 1000);
    const { transitions } = this.state;
    transitions.splice(transitions.findLastIndex((transition) => transition.at <= at) + 1, 0, { at, kind, id });
  }

  /** Hides something new from clients for `lagSeconds`. */
  startLag(id: string): void {
    if (!this.servingClient || !this.options.lagSeconds) return;
    this.state.lagging[id] = true;
    this.schedule('reveal', id, this.options.lagSeconds);
  }

  sees(id: string): boolean {
    return !(this.servingClient && this.options.lagSeconds && Object.hasOwn(this.state.lagging, id));
  }

  checkRegionalQuota(count: () => number, quota: number, code: string): void {
    if (this.options.regionalQuotas && count() >= quota) refuse(code, `The quota of ${quota} has been reached.`);
  }

  /** The next number in [0, 1) from the seed. */
  random(): number {
    let bits = (Math.imul(this.options.seed ?? 0, 0x85ebca6b) + Math.imul(++this.#draws, 0x9e3779b9)) | 0;
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }
}
