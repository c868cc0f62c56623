import { KIND_NAMES, type Kind } from '../address.js';
import { settingsOfKind } from '../kinds/index.js';
import type { SdkCall, Service } from '../sdk.js';
import type { Grant } from './grant.js';
import { IMPLIED_READS, READS } from './reads.js';
import { WRITES } from './writes.js';

const grantFor = (kind: Kind, on: Grant['on'], call: SdkCall | undefined): Grant[] =>
  call ? [{ service: call.split(':')[0] as Service, needs: [kind], on, calls: [call], besides: [] }] : [];

/** A setting's own calls are granted whether or not a manifest gives it, since deleting its line takes them too. */
const SETTINGS = KIND_NAMES.flatMap((kind) =>
  settingsOfKind(kind).flatMap(([, { aws }]) => [
    ...grantFor(kind, 'read', aws.read?.showsSecrets ? undefined : aws.read?.call),
    ...grantFor(kind, 'owned', aws.write?.call),
  ]),
);

/** Every call that trueup sends and IAM judges. The SDK's exports in `aws/services` are generated from this. */
export const SENT: Grant[] = [...READS, ...WRITES, ...SETTINGS];

export const GRANTS: Grant[] = [...SENT, ...IMPLIED_READS];
