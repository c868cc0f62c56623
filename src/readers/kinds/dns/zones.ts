import { listHostedZones, listRecordSets, listZonesOfVpc } from '../../../aws/route53.js';
import type { Id } from '../../../model/id.js';
import type { Reading } from '../../reader.js';

export const readHostedZones = (_: string, { aws }: Reading) => listHostedZones(aws);

export const readZonesOfVpc = (vpc: Id, { aws }: Reading) => listZonesOfVpc(aws, vpc);

export const readRecordSets = (zone: Id, { aws }: Reading) => listRecordSets(aws, zone);
