/**
 * One run at a time writes to a stack. The lock is a launch template: AWS keeps their names unique, and deletes by id,
 * so that taking over a dead run's lock can never remove a live one's.
 */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Aws } from '../aws/aws.js';
import { AwsError, hasCode, ignoring } from '../aws/errors.js';
import { equalTo } from '../aws/filters.js';
import { listLaunchTemplates } from '../aws/listings.js';
import type { Id } from '../model/id.js';
import { RUN_TAG } from '../model/ownership.js';
import { messageOf, TrueupError } from '../model/problem.js';
import { fromAwsTags, toAwsTags } from '../model/tags.js';
import { TAG_LAG_SECONDS, write } from './write.js';

const LEASE_MS = 30_000;
const HEARTBEAT_MS = 8000;
const BEAT_PATIENCE_MS = 5000;
const POLL_MS = 2000;
const LAG_MS = 300_000;

const HOLDER_TAG = 'trueup:holder';

const HEARTBEAT_TAG = 'trueup:heartbeat';

const GONE = ['InvalidLaunchTemplateId.NotFound', 'InvalidLaunchTemplateName.NotFoundException'];

export const lockName = (stack: string): string => `trueup-lock-${stack}`;

interface LockOptions {
  waitSeconds: number;
  signal?: AbortSignal | undefined;
  onNotice?(text: string): void;
}

async function findLock(aws: Aws, stack: string) {
  const [found] = await listLaunchTemplates(aws, [equalTo('launch-template-name', [lockName(stack)])]);
  const tags = fromAwsTags(found?.Tags);
  const holder = tags[HOLDER_TAG] ?? 'an unknown run';
  return found && { id: found.LaunchTemplateId, holder, run: tags[RUN_TAG], heartbeat: tags[HEARTBEAT_TAG] };
}

async function remove(aws: Aws, LaunchTemplateId: Id): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await write(aws, 'ec2:DeleteLaunchTemplate', { LaunchTemplateId }, { isUrgent: true }).catch(ignoring(...GONE));
      return;
    } catch (error) {
      if (!(error instanceof AwsError && (error.isUncertain || error.isDenied)) || attempt === 5) throw error;
      await aws.clock.sleep(POLL_MS);
    }
  }
}

/** Undefined if the name is taken, or if the reply was lost: the tags then say whose the lock is. */
async function create(aws: Aws, stack: string, run: string): Promise<Id | undefined> {
  const tags = { [HOLDER_TAG]: `process ${process.pid} on ${hostname()}`, [RUN_TAG]: run, [HEARTBEAT_TAG]: '0' };
  try {
    const { LaunchTemplate } = await aws.call('ec2:CreateLaunchTemplate', {
      LaunchTemplateName: lockName(stack),
      // AWS wants one setting. An instance type might be one that the account is barred from.
      LaunchTemplateData: { Monitoring: { Enabled: false } },
      TagSpecifications: [{ ResourceType: 'launch-template', Tags: toAwsTags(tags) }],
    });
    return LaunchTemplate?.LaunchTemplateId;
  } catch (error) {
    const isUncertain = error instanceof AwsError && error.isUncertain;
    if (isUncertain || hasCode(error, 'InvalidLaunchTemplateName.AlreadyExistsException')) return undefined;
    throw error;
  }
}

/** Clocks differ, so a holder is judged dead only by watching its heartbeat stand still for two leases. */
async function contend(aws: Aws, stack: string, { waitSeconds, signal, onNotice }: LockOptions): Promise<Id> {
  const { clock } = aws;
  const run = randomUUID();
  const start = clock.now();
  let seen: { beat: string; id: Id; since: number } | undefined;
  let id = await create(aws, stack, run);

  while (!id) {
    const lookedAt = clock.now();
    const lock = await findLock(aws, stack);
    if (lock?.run === run) return lock.id;
    const beat = `${lock?.id} ${lock?.heartbeat}`;
    if (lock && lock.id !== seen?.id) onNotice?.(`Waiting for the lock, which ${lock.holder} holds.`);
    if (lock && beat !== seen?.beat) seen = { beat, id: lock.id, since: clock.now() };

    const isDead = lock && seen && lookedAt - seen.since >= 2 * LEASE_MS;
    if (isDead) {
      onNotice?.(`Taking over the lock: ${lock.holder} has stopped renewing it.`);
      await remove(aws, lock.id);
    } else if (clock.now() - start >= waitSeconds * 1000) {
      throw new TrueupError({
        cause: `The stack "${stack}" is locked by ${lock?.holder ?? 'another run'}.`,
        fix: 'Wait longer with --lock-wait, or run "trueup unlock" if that run is gone.',
      });
    } else await clock.sleep(POLL_MS, { signal });
    if (!lock || isDead) id = await create(aws, stack, run);
  }
  return id;
}

export class Lock {
  readonly #lost = new AbortController();
  readonly #released = new AbortController();
  #deadline = Number.POSITIVE_INFINITY;
  #wallDeadline = Number.POSITIVE_INFINITY;
  #heartbeat = 0;
  /** The latest heartbeat that AWS has answered. */
  #answered = 0;

  private constructor(
    private readonly aws: Aws,
    private readonly id: Id,
  ) {}

  static async acquire(aws: Aws, stack: string, options: LockOptions): Promise<Lock> {
    const lock = new Lock(aws, await contend(aws, stack, options));
    await lock.#confirm(options.signal).catch(async (error) => {
      await lock.release().catch(() => undefined);
      throw error;
    });
    void lock.#keepAlive();
    return lock;
  }

  /** Frees the lock whoever holds it, and says who did. */
  static async break(aws: Aws, stack: string): Promise<string | undefined> {
    const lock = await findLock(aws, stack);
    if (lock) await remove(aws, lock.id);
    return lock?.holder;
  }

  /** Aborts when the lock is lost. */
  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  /** Throws if the lock is lost. To be called just before each write. */
  check(): void {
    if (this.aws.clock.now() >= this.#deadline) this.#lose('it was not renewed in time');
    if (this.#wallTime() >= this.#wallDeadline) this.#lose('this machine was asleep, or its clock has jumped');
    this.signal.throwIfAborted();
  }

  /** Stops renewing, as a crash would. The next run takes the lock over once reads have had time to catch up. */
  abandon(): void {
    this.#released.abort();
  }

  async release(): Promise<void> {
    this.abandon();
    await remove(this.aws, this.id);
  }

  /** A lock that AWS does not show yet cannot be renewed, so the lease starts with the first renewal. */
  async #confirm(signal: AbortSignal | undefined): Promise<void> {
    const { clock } = this.aws;
    let deniedAt = Number.POSITIVE_INFINITY;
    for (const start = clock.now(); ; await clock.sleep(POLL_MS, { signal })) {
      try {
        return await this.#renew();
      } catch (error) {
        if (!(error instanceof AwsError)) throw error;
        if (error.isDenied) deniedAt = Math.min(deniedAt, clock.now());
        const mayTagsLag = error.isDenied && clock.now() - deniedAt < TAG_LAG_SECONDS * 1000;
        const mayPass = hasCode(error, ...GONE) || (error.isDenied ? mayTagsLag : error.isUncertain);
        if (!mayPass || clock.now() - start > LAG_MS) throw error;
      }
    }
  }

  async #renew(signal?: AbortSignal): Promise<void> {
    const sentAt = this.aws.clock.now();
    const wallDeadline = this.#wallTime() + LEASE_MS;
    const beat = ++this.#heartbeat;
    const Tags = toAwsTags({ [HEARTBEAT_TAG]: String(beat) });
    await write(this.aws, 'ec2:CreateTags', { Resources: [this.id], Tags }, { isUrgent: true, signal });
    if (beat < this.#answered) return;
    this.#answered = beat;
    this.#deadline = sentAt + LEASE_MS;
    this.#wallDeadline = wallDeadline;
  }

  /** A heartbeat that stalls must not use up the lease, so the next one does not wait for it. A late reply still counts. */
  async #renewPromptly(): Promise<void> {
    const over = new AbortController();
    const { signal } = over;
    const timeOut = async () => {
      await this.aws.clock.sleep(BEAT_PATIENCE_MS, { signal, ref: false });
      throw new Error('AWS did not answer its renewal');
    };
    await Promise.race([this.#renew(signal), timeOut()]).finally(() => over.abort());
  }

  async #keepAlive(): Promise<void> {
    const { clock } = this.aws;
    const { signal } = this.#released;
    let pause = HEARTBEAT_MS;
    while (!this.signal.aborted) {
      try {
        await clock.sleep(pause, { signal, ref: false });
        this.check();
        await this.#renewPromptly();
        pause = HEARTBEAT_MS;
      } catch (error) {
        if (signal.aborted) return;
        pause = POLL_MS;
        if (hasCode(error, ...GONE)) this.#lose('it was removed');
        else if (clock.now() + pause >= this.#deadline) this.#lose(messageOf(error));
      }
    }
  }

  #wallTime(): number {
    return this.aws.clock.wallTime?.() ?? 0;
  }

  #lose(reason: string): void {
    this.#lost.abort(new TrueupError({ cause: `The lock was lost: ${reason}.` }));
  }
}
