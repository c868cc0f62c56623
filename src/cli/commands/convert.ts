import { Command, InvalidArgumentError } from 'commander';
import type { Id } from '../../model/id.js';
import { describeProblem } from '../../model/problem.js';
import { renderWarnings } from '../../report/problem-text.js';
import { example, formatFlag, type ManifestFlags, regionFlag, vpcId } from '../flags.js';
import { err, printResult } from '../streams.js';

function clusterName(value: string): string {
  if (/^[\w.-]{1,100}$/.test(value)) return value;
  throw new InvalidArgumentError('Give the NAME in the tag kubernetes.io/cluster/NAME.');
}

export const convert = new Command('convert')
  .description('turn Kubernetes Services of type LoadBalancer into manifests')
  .argument('<path...>', 'YAML or JSON files, folders of them, or - for standard input')
  .requiredOption('--stack <name>', 'the name of the new stack')
  .requiredOption('--vpc <id>', "the cluster's VPC", vpcId)
  .requiredOption('--cluster <name>', 'the NAME in the tag kubernetes.io/cluster/NAME', clusterName)
  .addOption(regionFlag('the region to write into the Stack'))
  .addOption(formatFlag())
  .addHelpText(
    'after',
    example('convert services.yaml --stack edge --vpc vpc-0123456789abcdef0 --cluster prod > edge.yaml'),
  )
  .action(async (paths: string[], flags: ManifestFlags & { stack: string; vpc: Id; cluster: string }) => {
    const { convertFiles } = await import('../../manifest/convert/convert.js');
    const { yaml, documents, warnings } = await convertFiles(paths, flags);
    printResult(flags, documents, yaml);
    err.write(renderWarnings(warnings.map(describeProblem)));
  });
