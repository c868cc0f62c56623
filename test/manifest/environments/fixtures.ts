import { filledDocuments } from '../../../src/manifest/render.js';
import { documentOf, loadText } from '../../support/manifests.js';
import { refusalOf } from '../../support/refusals.js';

/** A Stack whose spec has `vpc` on line 5, and these lines from line 6. */
export const stackWith = (...lines) => documentOf('Stack/shop', 'vpc: vpc-12345678', ...lines);

export const joined = (...documents) => documents.join('---\n');

export const withMetadata = (kind, metadata, spec = '{}') =>
  `apiVersion: trueup/v1\nkind: ${kind}\nmetadata: ${metadata}\nspec: ${spec}\n`;

/** Takes eight lines, the last of which is its `spec`. Its size is `$(values.size)`. */
export const POOL = joined(
  withMetadata('LaunchTemplate', '{ name: web }', '{ image: ami-12c6146b, type: t3.micro }'),
  withMetadata(
    'AutoScalingGroup',
    '{ name: web }',
    '{ launchTemplate: web, subnets: subnet-12345678, size: $(values.size) }',
  ),
);

export const templateWith = (userData) =>
  documentOf('LaunchTemplate/web', 'image: ami-12c6146b', 'type: t3.micro', `userData: ${JSON.stringify(userData)}`);

export const rendered = (text, options?) => filledDocuments(loadText(text, options));

export const addressesIn = (text, options?) => loadText(text, options).desired.resources.map(({ address }) => address);

export const errorsOf = (text, options?) => refusalOf(() => loadText(text, options));

export function userDataIn(text, options?) {
  const { spec } = loadText(text, options).desired.resources.find(({ kind }) => kind === 'LaunchTemplate');
  return Buffer.from(spec.userData.base64, 'base64');
}
