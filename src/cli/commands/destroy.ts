import { Command } from 'commander';
import { type AwsFlags, example, forWriting, inSession, readsManifests, talksToAws } from '../flags.js';
import { runWrite, type WriteFlags, writesToAws } from '../writing.js';

export const destroy = writesToAws(talksToAws(readsManifests(new Command('destroy'))))
  .description('remove everything that the stack owns')
  .addHelpText('after', example('destroy stack/ --yes --allow data-loss'))
  .action(async (paths: string[], flags: AwsFlags & WriteFlags) => {
    const { applyStack } = await import('../../workflows/apply.js');
    await inSession(paths, forWriting(flags), (session) =>
      runWrite(flags, 'Destroy all of this?', ['downtime', 'address-change', 'exposure'], (options) =>
        applyStack(session, { ...options, destroy: true }),
      ),
    );
  });
