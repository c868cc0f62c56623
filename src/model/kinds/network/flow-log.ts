import type { CreateFlowLogsRequest, FlowLog } from '@aws-sdk/client-ec2';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { referenceAmong } from '../../reference.js';
import { type DecodedProperties, decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { inCapitals, refuseMisfits, settingsIn } from '../../setting.js';
import { flag, list, matching, object, oneOf } from '../../values.js';

export interface FlowLogFields {
  of: Id;
  /** A log group's name, or the ARN of anything else. */
  to: string;
}

/** As `CreateFlowLogs` calls them. */
export const WATCHABLE = { Vpc: 'VPC', Subnet: 'Subnet', NetworkInterface: 'NetworkInterface' } as const;

const USUAL_FIELDS =
  'version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status'.split(
    ' ',
  );

/** AWS takes a log group by its name or by its ARN. */
export const normalDestination = (given: string): string =>
  given.replace(/^arn:[^:]+:logs:[^:]*:[^:]*:log-group:([^:]+).*$/, '$1');

export function destinationType(to: string) {
  if (!to.startsWith('arn:')) return 'cloud-watch-logs';
  return to.split(':')[2] === 's3' ? 's3' : 'kinesis-data-firehose';
}

const onlyForS3 = ({ to }: Pick<FlowLogFields, 'to'>) =>
  destinationType(to) === 's3' ? undefined : { cause: 'Only logs that go to S3 are files.', fix: 'Remove this.' };

const setting = settingsIn<FlowLog, CreateFlowLogsRequest>();
const FIXED = { change: 'replace' } as const;
const roleArn = matching('^arn:[^:]+:iam::\\d{12}:role/.+$', 'an ARN such as arn:aws:iam::123456789012:role/flow-logs');

const DELIVERY = {
  to: required(
    decoded(
      matching(
        '^([\\w./#-]+|arn:[^:]+:(s3:::.+|logs:.+:log-group:.+|firehose:.+:deliverystream/.+))$',
        "a log group's name, or an ARN such as arn:aws:s3:::audit",
      ),
      normalDestination,
    ),
    'A log group, a bucket or a folder in one, or a Firehose stream. It has to exist.',
    FIXED,
  ),
  role: setting(optional(roleArn, 'The role that delivers the logs. A log group needs one.', FIXED), {
    at: 'DeliverLogsPermissionArn',
  }),
  crossAccountRole: setting(optional(roleArn, "For a stream in another account, that account's role.", FIXED), {
    at: 'DeliverCrossAccountRole',
  }),
  traffic: setting(defaulted(oneOf('all', 'accept', 'reject'), 'all', 'Which connections it records.', FIXED), {
    at: 'TrafficType',
    spelling: inCapitals(),
  }),
  interval: setting(defaulted(oneOf(60, 600), 600, 'The seconds that one record covers at most.', FIXED), {
    at: 'MaxAggregationInterval',
    awsDefault: 600,
  }),
  format: setting(
    optional(
      list(matching('^[a-z][a-z0-9-]*$', 'a field such as srcaddr'), { minItems: 1 }),
      "The fields of a record, in order. By default AWS's fourteen.",
      FIXED,
    ),
    {
      at: 'LogFormat',
      spelling: {
        read: (found: string) => found.match(/[^\s${}]+/g) ?? [],
        write: (fields) => fields.map((field) => `\${${field}}`).join(' '),
      },
      awsDefault: USUAL_FIELDS,
    },
  ),
  fileFormat: setting(optional(oneOf('plain-text', 'parquet'), 'In S3; by default plain text.', FIXED), {
    at: 'DestinationOptions.FileFormat',
    awsDefault: 'plain-text',
    misfit: onlyForS3,
  }),
  hivePartitions: setting(optional(flag, 'In S3: whether folders are named as Hive expects.', FIXED), {
    at: 'DestinationOptions.HiveCompatiblePartitions',
    awsDefault: false,
    misfit: onlyForS3,
  }),
  hourlyPartitions: setting(optional(flag, 'In S3: whether each hour has a folder, and not each day.', FIXED), {
    at: 'DestinationOptions.PerHourPartition',
    awsDefault: false,
    misfit: onlyForS3,
  }),
};

export const DELIVERY_FIELDS = Object.keys(DELIVERY);

function checkDelivery<Delivery extends DecodedProperties<typeof DELIVERY>>(
  delivery: Delivery,
  refuse: (at: string, cause: string, fix: string) => void,
): Delivery {
  const type = destinationType(delivery.to);
  if (type === 'cloud-watch-logs' && !delivery.role)
    refuse('/spec/to', 'Logs reach a log group only through a role.', 'Give role.');
  if (type === 's3' && delivery.role)
    refuse('/spec/role', "Logs reach S3 by the bucket's policy, and AWS takes no role.", 'Remove role.');
  refuseMisfits(DELIVERY, delivery, refuse);
  return delivery;
}

/** A VPC's field. */
export const flowLogs = optional(
  decoded(object(DELIVERY), (delivery) =>
    checkDelivery(delivery, (at, cause, fix) => {
      throw new InvalidValue(`${at.replace('/spec/', '')}: ${cause}`, fix);
    }),
  ),
  "Gives it a `FlowLog` with these fields. Other people's flow logs stay.",
);

export const flowLog = defineKind<FlowLogFields, { delivery?: string | undefined }>()({
  summary: 'A record of the connections in a VPC, a subnet or an interface.',
  ownedBy: { tags: 'ec2', type: 'vpc-flow-log' },
  optionalService: 'flow-logs',
  fields: {
    of: required(
      referenceAmong(['Vpc', 'Subnet', 'NetworkInterface'], 'Subnet/private', 'A flow log'),
      'What it watches: a `Vpc`, a `Subnet` or a `NetworkInterface`.',
      FIXED,
    ),
    ...DELIVERY,
  },
  check: (spec, refuse) => void checkDelivery(spec, refuse),
  status: ({ of, to, traffic }, { delivery }) => ({ of, to, traffic, delivery }),
});
