import { Command } from 'commander';
import { renderStatus } from '../../report/status-text.js';
import { type AwsFlags, example, formatFlag, inSession, readsManifests, talksToAws } from '../flags.js';
import { out, printResult } from '../streams.js';

export const status = talksToAws(readsManifests(new Command('status')))
  .description('show ids, DNS names, addresses and target health')
  .addOption(formatFlag())
  .addHelpText('after', example('status stack/ --format json'))
  .action(async (paths: string[], flags: AwsFlags) => {
    const { readStatus } = await import('../../workflows/status.js');
    const result = await inSession(paths, flags, readStatus);
    printResult(flags, result, renderStatus(result, out.colors));
  });
