import { Command } from 'commander';
import { inert } from '../../report/terminal.js';
import { type AwsFlags, example, formatFlag, forWriting, inSession, readsManifests, talksToAws } from '../flags.js';
import { interruption } from '../interrupt.js';
import { confirm, printResult, requireTerminal } from '../streams.js';

export const unlock = talksToAws(readsManifests(new Command('unlock')))
  .description("free the stack's lock at once")
  .option('-y, --yes', 'do not ask')
  .addOption(formatFlag())
  .addHelpText('after', example('unlock stack/ --yes'))
  .action(async (paths: string[], flags: AwsFlags & { yes?: boolean }) => {
    const { unlock } = await import('../../workflows/locking.js');
    const holder = await inSession(paths, forWriting(flags), async (session) => {
      if (!flags.yes) {
        requireTerminal();
        await confirm('A run that still holds the lock will stop at its next heartbeat. Free it?', interruption());
      }
      return unlock(session);
    });
    const text = holder ? `Freed the lock that ${inert(holder)} held.\n` : 'The stack is not locked.\n';
    printResult(flags, { formatVersion: 1, freed: holder !== undefined, holder }, text);
  });
