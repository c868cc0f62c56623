import { Command, Option } from 'commander';
import { TrueupError } from '../../model/problem.js';
import type { Steering } from '../../model/saved-plan.js';
import { example, forWriting, readsManifests, steersPlan, talksToAws } from '../flags.js';
import { applyManifests, runWrite, type WriteFlags, writesToAws } from '../writing.js';

interface Flags extends Steering, WriteFlags {
  plan?: string;
  expect?: string;
}

const CONSENT = { question: 'Apply these changes?' };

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
      'only',
      'replace',
      'upgradeImages',
      'baseDir',
    ]),
  )
  .option('--expect <digest>', 'refuse any plan but the one with this digest')
  .addHelpText(
    'after',
    example('apply stack/', 'apply stack/ --yes --allow downtime:Instance/db', 'apply --plan plan.json --yes'),
  )
  .action((paths: string[], flags: Flags) => {
    const { plan, only, replace, upgradeImages, expect } = flags;
    if (plan !== undefined && paths.length === 0) return applySaved(plan, flags);
    if (plan === undefined && paths.length > 0) {
      return applyManifests(paths, flags, CONSENT, { only, replace, upgradeImages, expect });
    }
    throw new TrueupError({
      cause: paths.length > 0 ? 'A saved plan brings its own manifests.' : 'There is nothing to apply.',
      fix: 'Give either paths or --plan FILE.',
    });
  });
