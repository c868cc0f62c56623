import { Command } from 'commander';
import { loadManifests } from '../../manifest/load.js';
import { countOf } from '../../model/collections.js';
import { describeProblem } from '../../model/problem.js';
import { manifestWarnings } from '../../model/warnings.js';
import { renderWarnings } from '../../report/problem-text.js';
import { example, formatFlag, type ManifestFlags, readsManifests } from '../flags.js';
import { err, printResult } from '../streams.js';

export const validate = readsManifests(new Command('validate'))
  .description('check manifests, with no access to AWS')
  .addOption(formatFlag())
  .addHelpText('after', example('validate stack/'))
  .action(async (paths: string[], flags: ManifestFlags) => {
    const { desired, locate } = await loadManifests(paths, flags);
    const { stack, resources } = desired;
    err.write(renderWarnings(manifestWarnings(desired).map(locate).map(describeProblem)));
    const result = { formatVersion: 1, stack: stack.name, resources: resources.map(({ address }) => address) };
    printResult(flags, result, `Stack ${stack.name} is valid: ${countOf(resources, 'resource')}.\n`);
  });
