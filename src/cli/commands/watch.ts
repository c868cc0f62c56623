import type { AddressInfo } from 'node:net';
import { Command, InvalidArgumentError } from 'commander';
import { parseAllowances } from '../../model/hazards.js';
import { forwardSteps, type Plan } from '../../model/plan.js';
import { TrueupError } from '../../model/problem.js';
import { renderPlanText } from '../../report/plan-text.js';
import { renderRound, renderRoundJson } from '../../report/round-text.js';
import {
  example,
  formatFlag,
  forWriting,
  inSession,
  readsManifests,
  repeatable,
  seconds,
  talksToAws,
} from '../flags.js';
import { interruption } from '../interrupt.js';
import { err, exitOnceWritten, out } from '../streams.js';
import { limitsWaits, type WriteFlags, waitLimits } from '../writing.js';

const LONGEST_INTERVAL = 7 * 24 * 3600;

interface Flags extends WriteFlags {
  interval: number;
  apply?: boolean;
  listen?: { host: string; port: number };
}

function interval(value: string): number {
  const given = seconds(value);
  if (given > 0 && given <= LONGEST_INTERVAL) return given;
  throw new InvalidArgumentError(`Give more than 0 seconds, and at most ${LONGEST_INTERVAL}.`);
}

function hostAndPort(value: string): Flags['listen'] {
  const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d+)$/.exec(value) ?? [];
  if (host && Number(port) <= 65535) return { host, port: Number(port) };
  throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:9464.');
}

async function startMonitor({ host, port }: NonNullable<Flags['listen']>) {
  const monitor = new (await import('../../workflows/monitor.js')).Monitor();
  const bound = (await monitor.listen(host, port)).address() as AddressInfo;
  err.write(`Serving /metrics and /healthz on port ${bound.port} of ${bound.address}.\n`);
  return monitor;
}

export const watch = limitsWaits(talksToAws(readsManifests(new Command('watch'))))
  .description('plan at an interval, and report or correct drift')
  .option('--interval <seconds>', 'the pause between rounds', interval, 60)
  .option('--apply', 'also correct drift, without asking')
  .option('--allow <hazard>', 'with --apply, accept NAME or NAME:ADDRESS (repeatable)', repeatable)
  .option('--listen <host:port>', 'serve /metrics and /healthz here', hostAndPort)
  .addOption(formatFlag())
  .addHelpText('after', example('watch stack/ --interval 300 --apply --listen 127.0.0.1:9464'))
  .action(async (paths: string[], flags: Flags) => {
    if (paths.includes('-')) {
      throw new TrueupError({
        cause: 'Standard input cannot be read again at each round.',
        fix: 'Give files or folders.',
      });
    }
    const allowed = parseAllowances(flags.allow ?? []);
    const isJson = flags.format === 'json';
    const signal = interruption();
    const monitor = flags.listen && (await startMonitor(flags.listen));
    const { watchStack } = await import('../../workflows/watch.js');
    const { showProgress } = await import('../progress.js');
    let progress = showProgress();

    let shown: string | undefined;
    /** The same drift is spelled out once, not at every round. */
    function show(plan: Plan): void {
      const isNews = plan.changes.length > 0 && plan.digest !== shown;
      if (isNews && !isJson) out.write(renderPlanText(plan, { settleSeconds: flags.settle, colors: out.colors }));
      shown = plan.digest;
    }

    await watchStack({
      inSession: (work) =>
        inSession(paths, { ...(flags.apply ? forWriting(flags, signal) : flags), onRequest: monitor?.onRequest }, work),
      intervalSeconds: flags.interval,
      apply: flags.apply,
      allowed,
      signal,
      ...waitLimits(flags),
      onProgress: (event) => progress.onProgress(event),
      onApply(plan) {
        show(plan);
        progress = showProgress();
        progress.expect(forwardSteps(plan).length);
      },
      onRound(round) {
        monitor?.onRound(round);
        if (round.plan) show(round.plan);
        out.write(isJson ? renderRoundJson(round) : renderRound(round));
      },
    });
    exitOnceWritten();
  });
