import { Command } from 'commander';
import { loadManifests } from '../../manifest/load.js';
import { renderJson } from '../../report/terminal.js';
import { example, formatFlag, type ManifestFlags, readsManifests } from '../flags.js';
import { err, out } from '../streams.js';

/** Of a role's inline policies, not counting white space. */
const MOST_CHARACTERS = 10_240;

export const iamPolicy = readsManifests(new Command('iam-policy'))
  .description('print the IAM policy that the stack needs, with no access to AWS')
  .option('--read-only', 'only what plan, status and snapshot need')
  .addOption(formatFlag())
  .addHelpText('after', example('iam-policy stack/ --read-only > plan-policy.json'))
  .action(async (paths: string[], flags: ManifestFlags & { readOnly?: boolean }) => {
    const { policyFor } = await import('../../model/iam/policy.js');
    const policy = policyFor((await loadManifests(paths, flags)).desired, flags);
    out.write(renderJson(policy));
    if (JSON.stringify(policy).length <= MOST_CHARACTERS) return;
    err.write('Warning: this is too long to go inline in a role. Split its statements over managed policies.\n');
  });
