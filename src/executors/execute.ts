/** Runs a plan's steps, each as soon as those before it are done. */

import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Aws } from '../aws/aws.js';
import { mapStrings } from '../model/json.js';
import { asBytes, fillPlaceholders, outputOf, placeholdersIn, producerOf } from '../model/placeholder.js';
import type { Plan, Secrets, Step } from '../model/plan.js';
import { messageOf } from '../model/problem.js';
import type { Outcome, Progress } from '../model/progress.js';
import { performCall } from './call.js';
import { type ExecuteOptions, type Job, StepError, StepTimeout } from './job.js';
import { createPolls } from './polls.js';
import { checkPermissions } from './preflight.js';
import type { Made } from './unlisted.js';
import { performWait } from './waits.js';

interface RunOptions extends ExecuteOptions {
  /** Once it aborts no step starts, waits end, and calls under way finish. */
  signal: AbortSignal;
  onProgress?: ((event: Progress) => void) | undefined;
}

/** AWS's errors sometimes quote the request. */
function scrub(message: string, secrets: Secrets): string {
  const forms = [...secrets.values()].flatMap((secret) => [secret, Buffer.from(secret, 'base64').toString()]);
  return forms.filter(Boolean).reduce((text, secret) => text.replaceAll(secret, '<user data>'), message);
}

/**
 * `created` maps each placeholder to what it came to stand for, unless a wait saw that go wrong. With `isInDoubt`, a
 * create went unanswered and was not followed up.
 */
export async function execute(plan: Plan, secrets: Secrets, aws: Aws, options: RunOptions) {
  const { signal, onProgress } = options;
  const outcome: Outcome = { done: [], failed: [], skipped: [], warnings: [] };
  const created = new Map<string, string>();
  const made: Made[] = [];
  const ruined = new Set<string>();
  const unanswered = new Set<Step>();
  const isAdopting = plan.changes.some(({ action }) => action === 'adopt');
  const shared = { ...options, aws, polls: createPolls(aws), runId: randomUUID() };
  setMaxListeners(0, signal);

  function fill(gap: string): string {
    const value = created.get(gap) ?? secrets.get(gap);
    if (value === undefined) throw new StepError(`AWS's reply gave nothing for ${gap}.`);
    return value;
  }

  function fillText(text: string): string | Buffer {
    const whole = producerOf(text);
    return secrets.has(whole) && text === asBytes(whole)
      ? Buffer.from(fill(whole), 'base64')
      : fillPlaceholders(text, fill);
  }

  async function perform(step: Step): Promise<void> {
    const job: Job = {
      ...shared,
      hasNewId: placeholdersIn(step.input).some((gap) => created.has(gap)),
      report: (detail, secondsLeft) =>
        onProgress?.({ type: 'waiting', step, detail, ...(secondsLeft && { secondsLeft }) }),
    };
    const filled = <T>(input: T) => mapStrings(input, fillText);
    if ('wait' in step) return performWait(step.wait, filled(step.input), step.advisory ?? false, job);
    const input = filled(step.input);
    const outputs = await performCall(step.call, input, {
      ...job,
      hasNewTags: job.hasNewId || isAdopting,
      onLostReply: () => step.produces && unanswered.add(step),
      warn: (text) => outcome.warnings.push(`${step.address}: ${text}`),
    });
    unanswered.delete(step);
    made.push({ call: step.call, input, outputs });
    for (const [name, value] of Object.entries(outputs)) {
      if (step.produces && value) created.set(name === 'id' ? step.produces : outputOf(step.produces, name), value);
    }
  }

  async function run(step: Step, predecessors: (Promise<boolean> | undefined)[]): Promise<boolean> {
    const { id, address, summary } = step;
    if ((await Promise.all(predecessors)).includes(false) || signal.aborted) return false;
    const start = aws.clock.now();
    onProgress?.({ type: 'started', step });
    try {
      await perform(step);
    } catch (error) {
      const detail = scrub(messageOf(error), secrets);
      if (signal.aborted && (error === signal.reason || (error as Error).name === 'AbortError')) {
        onProgress?.({ type: 'failed', step, detail: 'stopped' });
        return false;
      }
      if (!(error instanceof StepTimeout && 'advisory' in step)) {
        if ('wait' in step && error instanceof StepError && !(error instanceof StepTimeout))
          for (const gap of placeholdersIn(step.input)) ruined.add(gap);
        outcome.failed.push({ step: id, address, summary, error: detail });
        onProgress?.({ type: 'failed', step, detail });
        return false;
      }
      outcome.warnings.push(`${address}: ${detail}`);
    }
    outcome.done.push(id);
    onProgress?.({ type: 'done', step, seconds: (aws.clock.now() - start) / 1000 });
    return true;
  }

  await checkPermissions(plan, aws);
  const results = new Map<number, Promise<boolean>>();
  for (const step of plan.steps)
    results.set(
      step.id,
      run(
        step,
        step.after.map((id) => results.get(id)),
      ),
    );
  await Promise.all(results.values());

  const ended = new Set([...outcome.done, ...outcome.failed.map(({ step }) => step)]);
  outcome.skipped = plan.steps.map(({ id }) => id).filter((id) => !ended.has(id));
  outcome.done.sort((left, right) => left - right);
  outcome.failed.sort((left, right) => left.step - right.step);
  if (signal.aborted && outcome.skipped.length > 0) outcome.stopped = messageOf(signal.reason);
  for (const gap of ruined) created.delete(gap);
  return { outcome, created, made, isInDoubt: unanswered.size > 0 };
}
