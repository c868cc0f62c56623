/** The commands that read the manifests alone, with no access to AWS. */

import { Command } from 'commander';
import { loadEveryEnvironment } from '../../manifest/every-environment.js';
import { loadManifests, type Manifests } from '../../manifest/load.js';
import { countOf } from '../../model/collections.js';
import { fitsInRole, inParts } from '../../model/iam/shorten.js';
import { describeProblem, TrueupError } from '../../model/problem.js';
import { manifestWarnings } from '../../model/warnings.js';
import { renderMermaid } from '../../report/mermaid.js';
import { renderWarnings } from '../../report/problem-text.js';
import { renderJson } from '../../report/terminal.js';
import { example, formatFlag, type ManifestFlags, readsManifests } from '../flags.js';
import { err, out, printResult } from '../streams.js';

function summaryOf({ desired: { stack, resources } }: Manifests) {
  return { environment: stack.environment, stack: stack.name, resources: resources.map(({ address }) => address) };
}

function warnOf(all: Manifests[]): void {
  const warnings = all.flatMap(({ desired, locate }) => manifestWarnings(desired).map(locate).map(describeProblem));
  err.write(renderWarnings([...new Set(warnings)]));
}

export const validate = readsManifests(new Command('validate'))
  .description('check manifests, in every environment unless one is chosen, with no access to AWS')
  .addOption(formatFlag())
  .addHelpText('after', example('validate stack/'))
  .action(async (paths: string[], flags: ManifestFlags) => {
    const all = await loadEveryEnvironment(paths, flags);
    warnOf(all);
    const summaries = all.map(summaryOf);
    const [first] = summaries;
    const result = first?.environment === flags.env ? first : { environments: summaries };
    const lines = summaries.map(
      ({ stack, resources }) => `Stack ${stack} is valid: ${countOf(resources, 'resource')}.\n`,
    );
    printResult(flags, { formatVersion: 1, ...result }, lines.join(''));
  });

export const render = readsManifests(new Command('render'))
  .description('print the manifests with their values filled in, and user data withheld')
  .addOption(formatFlag())
  .addHelpText('after', example('render stack/ --env prod --set release=42'))
  .action(async (paths: string[], flags: ManifestFlags) => {
    const [{ filledDocuments }, { toYaml }] = await Promise.all([
      import('../../manifest/render.js'),
      import('../../manifest/write.js'),
    ]);
    const manifests = await loadManifests(paths, flags);
    warnOf([manifests]);
    const documents = filledDocuments(manifests);
    printResult(flags, documents, documents.map(toYaml).join('---\n'));
  });

export const graph = readsManifests(new Command('graph'))
  .description('draw the paths to targets and between machines in Mermaid, with no access to AWS')
  .addOption(formatFlag())
  .addHelpText('after', example('graph stack/ > paths.mmd'))
  .action(async (paths: string[], flags: ManifestFlags) => {
    const { tracePaths } = await import('../../workflows/graph.js');
    const traced = tracePaths((await loadManifests(paths, flags)).desired);
    printResult(flags, traced, renderMermaid(traced));
  });

export const iamPolicy = readsManifests(new Command('iam-policy'))
  .description('print the IAM policy that the stack needs, with no access to AWS')
  .option('--read-only', 'only what plan, status and snapshot need')
  .option('--part <number>', 'one of the parts that each fit in a managed policy, from 1')
  .addOption(formatFlag())
  .addHelpText('after', example('iam-policy stack/ --read-only > plan-policy.json'))
  .action(async (paths: string[], flags: ManifestFlags & { readOnly?: boolean; part?: string }) => {
    const { policyFor } = await import('../../model/iam/policy.js');
    const policy = policyFor((await loadManifests(paths, flags)).desired, flags);
    const parts = inParts(policy);
    const fix = `Print its ${countOf(parts, 'part')} with --part 1 to ${parts.length}, and attach each as a managed policy.`;
    const chosen = flags.part === undefined ? policy : parts[Number(flags.part) - 1];
    if (!chosen) throw new TrueupError({ cause: `The policy has no part "${flags.part}".`, fix });
    out.write(renderJson(chosen));
    if (!fitsInRole(chosen)) err.write(`Warning: this is too long to go inline in a role. ${fix}\n`);
  });
