/** Makes one call of a plan, for as long as its errors mean "not yet". */
import { backoffMs } from '../aws/clock.js';
import { AwsError, asSentence, isDenial } from '../aws/errors.js';
import type { Action } from '../model/actions.js';
import type { Id } from '../model/id.js';
import { digest } from '../model/json.js';
import { type Job, StepError, stopwatch } from './job.js';
import { type Find, isAmong, type Outputs, type Policy, type TokenForm } from './policy.js';
import { policyFor } from './services/index.js';
import { TAG_LAG_SECONDS, write } from './write.js';

const MOST_LOST_REPLIES = 6;
const MOST_TOKENS = 200;
const LAG_SECONDS = 300;
/** For how long "not found" does not show that something new has been deleted. */
const NEW_ID_SECONDS = 30;
const SEARCH_SECONDS = 90;
const LONGEST_PAUSE_MS = 10_000;
const CLIENT_TOKEN: TokenForm = { parameter: 'ClientToken', length: 48 };

interface CallJob extends Job {
  /** This run has just put the owner tags on something, and IAM may not know them yet. */
  hasNewTags: boolean;
  /** Hears of each attempt that went unanswered, and so may have had its effect. */
  onLostReply(): void;
  warn(text: string): void;
}

// Load balancing and Auto Scaling sometimes say "not found" only in the message.
const isNotFound = ({ code, message }: AwsError) =>
  /NotFound|^InvalidSecurityGroup$|^InvalidSubnet$|^InvalidTarget$/.test(code) ||
  (code === 'ValidationError' && /not found|does not exist|may not be valid/i.test(message)) ||
  /One or more security groups/.test(message);

/** A new resource can be missing from reads for a while, so one look proves nothing. */
async function search(find: Find<object>, input: object, job: Job): Promise<Outputs | undefined> {
  const { elapsed } = stopwatch(job);
  for (let attempt = 0; ; attempt++) {
    const found = await find(job.aws, input);
    if (found || job.retries === false || elapsed() >= SEARCH_SECONDS) return found;
    job.report('looking for what an earlier attempt may have made');
    await job.aws.clock.sleep(backoffMs(attempt, LONGEST_PAUSE_MS), { signal: job.signal });
  }
}

interface Failure {
  error: AwsError;
  /** This attempt may have had its effect. */
  isLost: boolean;
  /** An earlier attempt of this step may have. */
  followsLostReply: boolean;
}

/** The result of an attempt that got through unanswered, if the failure points to one. */
function recover(policy: Policy, input: object, { error, isLost, followsLostReply }: Failure, job: Job) {
  switch (policy.resend) {
    case 'safe':
    case 'same reply':
      return undefined;
    case 'refused':
      if (!followsLostReply || !isAmong(error, policy.refusals)) return undefined;
      return policy.find ? search(policy.find, input, job) : {};
    case 'after a search':
      return isLost ? search(policy.find, input, job) : undefined;
    case 'conflicts':
    case 'with a token':
      return policy.find && isAmong(error, policy.exists) ? search(policy.find, input, job) : undefined;
  }
}

async function withHolders(error: AwsError, id: Id | undefined, job: Job): Promise<Error> {
  const holders = id ? await job.describeHolders(id).catch(() => undefined) : undefined;
  return holders?.length ? new StepError(`${error.message} It is held by ${holders.join(', ')}.`) : error;
}

const withDates = (input: object, { dates = [] }: Policy): object =>
  Object.fromEntries(
    Object.entries(input).map(([name, value]) => [name, dates.includes(name) ? new Date(value) : value]),
  );

async function callPatiently(call: Action, input: object, job: CallJob): Promise<Outputs> {
  const { aws, signal, beforeWrite } = job;
  const policy = policyFor(call);
  const token = policy.resend === 'with a token' ? policy.token : undefined;
  const form = (policy.resend === 'with a token' && policy.tokenAs) || CLIENT_TOKEN;
  const lasting = token === 'per run' ? undefined : token;
  const { hasTime } = stopwatch(job);
  let sinceDenied: ReturnType<typeof stopwatch> | undefined;
  let followsLostReply = false;
  let lostInARow = 0;
  let spentTokens = 0;

  for (let attempt = 0; spentTokens < MOST_TOKENS; attempt++) {
    const seed = [call, input, lasting ? spentTokens : job.runId];
    const request = { ...withDates(input, policy), ...(token && { [form.parameter]: digest(seed, form.length) }) };
    await policy.before?.(aws, input);
    const reply = await write(aws, call, request, { beforeSend: beforeWrite, signal }).catch((error) => {
      if (error instanceof AwsError) return error;
      throw error;
    });
    if (reply instanceof AwsError ? isAmong(reply, lasting?.spent) : await lasting?.isSpent?.(reply, input, aws)) {
      spentTokens++;
      continue;
    }
    if (!(reply instanceof AwsError)) return policy.outputs?.(reply, input, aws) ?? {};

    const error = reply;
    // What this run has just made is not gone when AWS says so, only not known there yet.
    const isTooNew = job.hasNewId && job.retries !== false && isNotFound(error);
    if (isAmong(error, policy.done) && !(isTooNew && policy.isDeletion && hasTime(NEW_ID_SECONDS))) return {};
    const passing = [policy.notYet ?? []].flat().find(({ errors }) => isAmong(error, errors));
    const isLost = error.isUncertain && !passing;
    if (isLost) job.onLostReply();
    const recovered = await recover(policy, input, { error, isLost, followsLostReply }, job);
    if (recovered) return recovered;

    followsLostReply ||= isLost;
    lostInARow = isLost ? lostInARow + 1 : 0;
    if (error.isDenied) sinceDenied ??= stopwatch(job);
    const mayPass =
      (isLost && lostInARow < MOST_LOST_REPLIES) ||
      (passing && hasTime(passing.seconds)) ||
      (job.hasNewId && isNotFound(error) && hasTime(LAG_SECONDS)) ||
      (job.hasNewTags && error.isDenied && sinceDenied?.hasTime(TAG_LAG_SECONDS));
    const mayRetry = job.retries !== false || passing?.isInevitable;
    if (!mayPass || !mayRetry) throw await withHolders(error, passing && policy.deletes?.(input), job);
    job.report(`retrying after ${error.code}`);
    await aws.clock.sleep(backoffMs(attempt - spentTokens, LONGEST_PAUSE_MS), { signal });
  }
  throw new StepError(`${call} answered ${MOST_TOKENS} client tokens in a row with a resource that is gone.`);
}

async function callInAnyPlace(call: Action, planned: object, job: CallJob, tried = planned): Promise<Outputs> {
  try {
    return await callPatiently(call, tried, job);
  } catch (error) {
    const { ifTaken } = policyFor(call);
    const isTaken = error instanceof AwsError && isAmong(error, ifTaken?.errors);
    const next = isTaken && (await ifTaken?.instead(job.aws, planned, tried));
    if (!next) throw error;
    job.report('its place is taken, so trying the next');
    return callInAnyPlace(call, planned, job, next);
  }
}

async function callInAnyForm(call: Action, input: object, job: CallJob): Promise<Outputs> {
  try {
    return await callInAnyPlace(call, input, job);
  } catch (denial) {
    const forms = isDenial(denial) ? await policyFor(call).ifDenied?.(job.aws, input) : undefined;
    for (const form of forms ?? []) {
      try {
        const outputs = await callPatiently(call, form.input, job);
        if (form.warning) job.warn(form.warning);
        return outputs;
      } catch (error) {
        if (!isDenial(error)) throw error;
      }
    }
    throw denial;
  }
}

export function performCall(call: Action, input: object, job: CallJob): Promise<Outputs> {
  const { advice = [] } = policyFor(call);
  return callInAnyForm(call, input, job).catch((error) => {
    const [, fix] = advice.find(([match]) => error instanceof AwsError && isAmong(error, [match])) ?? [];
    throw fix ? new StepError(`${asSentence(error)} ${fix}`) : error;
  });
}
