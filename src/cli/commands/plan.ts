import { Command, Option } from 'commander';
import { loadManifests } from '../../manifest/load.js';
import { SAVED_PLAN, savePlan } from '../../model/saved-plan.js';
import { type PlanFormat, renderPlan } from '../../report/plan.js';
import { inert, renderJson } from '../../report/terminal.js';
import {
  type AwsFlags,
  checkOut,
  example,
  formatFlag,
  inSteeredSession,
  readsManifests,
  type SteeringFlags,
  steersPlan,
  talksToAws,
} from '../flags.js';
import { err, out } from '../streams.js';

interface Flags extends AwsFlags, SteeringFlags {
  format: PlanFormat;
  steps?: boolean;
  detailedExitcode?: boolean;
  out?: string;
  snapshot?: string;
}

async function planLive(paths: string[], flags: Flags) {
  const { makePlan } = await import('../../workflows/plan.js');
  return inSteeredSession(paths, flags, async (session, steering) => {
    await checkOut(flags, session);
    return { ...(await makePlan(session, steering)), desired: session.desired, steering };
  });
}

async function planFromFile(paths: string[], flags: Flags, file: string) {
  const { planSnapshotFile } = await import('../../workflows/snapshot.js');
  const manifests = await loadManifests(paths, flags);
  await checkOut(flags, manifests);
  return { ...(await planSnapshotFile(manifests, file, flags)), desired: manifests.desired, steering: flags };
}

export const plan = steersPlan(talksToAws(readsManifests(new Command('plan'))))
  .description('show what would change, and write nothing')
  .option('--steps', 'also list the AWS calls, in order')
  .option('--out <file>', 'save the plan, for apply --plan')
  .addOption(
    new Option('--snapshot <file>', 'plan from a snapshot, with no AWS').conflicts(['sandbox', 'profile', 'since']),
  )
  .option('--detailed-exitcode', 'exit 2 when there are changes')
  .addOption(formatFlag('markdown'))
  .addHelpText(
    'after',
    example(
      'plan stack/ --steps',
      'plan stack/ --since origin/main --out plan.json --format markdown',
      'plan stack/ --snapshot snapshot.json --detailed-exitcode',
    ),
  )
  .action(async (paths: string[], flags: Flags) => {
    const { plan, desired, snapshot, steering } = await (flags.snapshot === undefined
      ? planLive(paths, flags)
      : planFromFile(paths, flags, flags.snapshot));
    out.write(renderPlan(plan, flags.format, { steps: flags.steps, colors: out.colors }));
    if (flags.out !== undefined) {
      const { writeStored } = await import('../../workflows/files.js');
      await writeStored(flags.out, SAVED_PLAN, renderJson(savePlan(plan, desired, steering, snapshot)));
      err.write(`\nSaved plan ${plan.digest} to ${inert(flags.out)}.\n`);
    }
    if (flags.detailedExitcode && plan.changes.length > 0) process.exitCode = 2;
  });
