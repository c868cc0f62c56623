/** What every command that writes has in common: it shows a plan, asks, runs it with progress, and reports. */
import { type Command, Option } from 'commander';
import { type Allowance, parseAllowances, requireAllowed } from '../model/hazards.js';
import { forwardSteps, type Plan } from '../model/plan.js';
import { type Applied, succeeded } from '../model/progress.js';
import { LOCK_WAIT_SECONDS } from '../model/waits.js';
import { renderFailure, renderResult } from '../report/outcome-text.js';
import { renderPlanText } from '../report/plan-text.js';
import type { ApplyOptions } from '../workflows/apply.js';
import { type AwsFlags, formatFlag, repeatable, seconds } from './flags.js';
import { interruption } from './interrupt.js';
import { confirm, err, out, printResult, requireTerminal } from './streams.js';

export interface WriteFlags extends AwsFlags {
  yes?: boolean;
  allow?: string[];
  steps?: boolean;
  timeout?: number;
  settle?: number;
  lockWait: number;
}

export const limitsWaits = (command: Command): Command =>
  command
    .option('--timeout <seconds>', 'the longest that any one step waits', seconds)
    .addOption(
      new Option('--settle <seconds>', 'how long every wait for traffic to settle lasts, in place of the planned time')
        .env('TRUEUP_SETTLE')
        .argParser(seconds),
    )
    .option('--lock-wait <seconds>', "how long to wait for another run's lock", seconds, LOCK_WAIT_SECONDS);

export const waitLimits = ({ timeout, settle, lockWait }: WriteFlags) => ({
  timeoutSeconds: timeout,
  settleSeconds: settle,
  lockWaitSeconds: lockWait,
});

export const writesToAws = (command: Command): Command =>
  limitsWaits(command)
    .option('-y, --yes', 'do not ask')
    .option('--allow <hazard>', 'with --yes, accept NAME or NAME:ADDRESS (repeatable)', repeatable)
    .option('--steps', 'also list the AWS calls, in order')
    .addOption(formatFlag());

export interface Consent {
  question: string;
  /** The hazards that asking for this command already accepts. */
  implied?: readonly Allowance[];
}

export async function runWrite(
  flags: WriteFlags,
  { question, implied = [] }: Consent,
  run: (options: ApplyOptions) => Promise<Applied>,
): Promise<void> {
  const allowed = [...implied, ...parseAllowances(flags.allow ?? [])];
  if (!flags.yes) requireTerminal();
  const signal = interruption();
  const { expect, onProgress } = (await import('./progress.js')).showProgress();

  async function review(plan: Plan): Promise<void> {
    const { write, colors } = flags.format === 'json' ? err : out;
    write(renderPlanText(plan, { steps: flags.steps, settleSeconds: flags.settle, colors }));
    if (flags.yes) requireAllowed(plan, allowed);
    else if (plan.steps.length > 0) await confirm(question, signal);
    expect(forwardSteps(plan).length);
  }

  const applied = await run({ review, signal, onProgress, ...waitLimits(flags) });
  const { plan, outcome, endpoints } = applied;
  printResult(flags, { ...plan, outcome, endpoints }, renderResult(applied, out.colors));
  if (succeeded(outcome)) return;
  err.write(`\n${renderFailure(applied, err.colors)}`);
  process.exitCode = 1;
}
