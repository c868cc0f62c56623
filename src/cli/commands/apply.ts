/** The commands that make a plan and run it. */
import { Command, Option } from 'commander';
import { HAZARDS } from '../../model/plan.js';
import { TrueupError } from '../../model/problem.js';
import type { ApplyOptions } from '../../workflows/apply.js';
import {
  example,
  forWriting,
  inSteeredSession,
  readsManifests,
  type SteeringFlags,
  steersPlan,
  talksToAws,
} from '../flags.js';
import { type Consent, runWrite, type WriteFlags, writesToAws } from '../writing.js';

interface Flags extends SteeringFlags, WriteFlags {
  plan?: string;
  expect?: string;
}

const CONSENT = { question: 'Apply these changes?' };

/** `wanted` says what kind of apply this is, such as one that destroys. */
async function applyManifests(
  paths: string[],
  flags: WriteFlags & SteeringFlags,
  consent: Consent,
  wanted: Partial<ApplyOptions>,
): Promise<void> {
  const { applyStack } = await import('../../workflows/apply.js');
  await inSteeredSession(paths, forWriting(flags), (session, steering) =>
    runWrite(flags, consent, (options) => applyStack(session, { ...options, ...steering, ...wanted })),
  );
}

async function applySaved(file: string, flags: Flags): Promise<void> {
  const { applyPlanFile, readPlanFile } = await import('../../workflows/saved-plan.js');
  const { withSession } = await import('../../workflows/connect.js');
  const planFile = await readPlanFile(file, flags);
  await withSession(planFile.manifests, forWriting(flags), (session) =>
    runWrite(flags, CONSENT, (options) => applyPlanFile(session, planFile, { ...options, expect: flags.expect })),
  );
}

export const apply = writesToAws(steersPlan(talksToAws(readsManifests(new Command('apply'), '[path...]'))))
  .description('show the plan, ask, and make AWS match the manifests')
  .addOption(
    new Option('--plan <file>', 'apply a saved plan, in place of manifests').conflicts([
      'since',
      'only',
      'replace',
      'upgradeImages',
      'skipCanary',
      'ignoreAlarm',
      'baseDir',
      'set',
    ]),
  )
  .option('--expect <digest>', 'refuse any plan but the one with this digest')
  .addHelpText(
    'after',
    example('apply stack/', 'apply stack/ --yes --allow downtime:Instance/db', 'apply --plan plan.json --yes'),
  )
  .action((paths: string[], flags: Flags) => {
    const { plan, expect } = flags;
    if (plan !== undefined && paths.length === 0) return applySaved(plan, flags);
    if (plan === undefined && paths.length > 0) {
      return applyManifests(paths, flags, CONSENT, { expect });
    }
    throw new TrueupError({
      cause: paths.length > 0 ? 'A saved plan brings its own manifests.' : 'There is nothing to apply.',
      fix: 'Give either paths or --plan FILE.',
    });
  });

export const destroy = writesToAws(talksToAws(readsManifests(new Command('destroy'))))
  .description('remove everything that the stack owns')
  .addHelpText('after', example('destroy stack/ --yes --allow data-loss'))
  .action((paths: string[], flags: WriteFlags) => {
    const implied = ['downtime', 'address-change', 'exposure'] as const;
    return applyManifests(paths, flags, { question: 'Destroy all of this?', implied }, { destroy: true });
  });

const turnCommand = (turn: 'down' | 'up', description: string): Command =>
  writesToAws(talksToAws(readsManifests(new Command(`turn${turn}`))))
    .description(description)
    .addHelpText('after', example(`turn${turn} stack/ --yes`))
    .action((paths: string[], flags: WriteFlags) =>
      applyManifests(paths, flags, { question: `Turn these groups ${turn}?`, implied: HAZARDS }, { turn }),
    );

export const turndown = turnCommand('down', "shrink the stack's Auto Scaling groups now");

export const turnup = turnCommand('up', 'restore the groups that were turned down');
