import { Command } from 'commander';
import { example, readsManifests, talksToAws } from '../flags.js';
import { applyManifests, type WriteFlags, writesToAws } from '../writing.js';

export const destroy = writesToAws(talksToAws(readsManifests(new Command('destroy'))))
  .description('remove everything that the stack owns')
  .addHelpText('after', example('destroy stack/ --yes --allow data-loss'))
  .action((paths: string[], flags: WriteFlags) => {
    const implied = ['downtime', 'address-change', 'exposure'] as const;
    return applyManifests(paths, flags, { question: 'Destroy all of this?', implied }, { destroy: true });
  });
