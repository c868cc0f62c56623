import { Command } from 'commander';
import { HAZARDS } from '../../model/plan.js';
import { type AwsFlags, example, forWriting, inSession, readsManifests, talksToAws } from '../flags.js';
import { runWrite, type WriteFlags, writesToAws } from '../writing.js';

const turnCommand = (turn: 'down' | 'up', description: string): Command =>
  writesToAws(talksToAws(readsManifests(new Command(`turn${turn}`))))
    .description(description)
    .addHelpText('after', example(`turn${turn} stack/ --yes`))
    .action(async (paths: string[], flags: AwsFlags & WriteFlags) => {
      const { applyStack } = await import('../../workflows/apply.js');
      await inSession(paths, forWriting(flags), (session) =>
        runWrite(flags, `Turn these groups ${turn}?`, [...HAZARDS], (options) =>
          applyStack(session, { ...options, turn }),
        ),
      );
    });

export const turndown = turnCommand('down', "shrink the stack's Auto Scaling groups now");

export const turnup = turnCommand('up', 'restore the groups that were turned down');
