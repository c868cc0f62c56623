/** What IAM is asked about a call to CloudWatch. */
import type { Cloud } from '../cloud.js';
import { alarmArn, alarmAt } from '../cloudwatch/alarms.js';
import type { Pair } from '../data.js';
import { requestTagKeys, resourceTagKeys } from './keys.js';
import type { Check } from './policy.js';

interface Input {
  AlarmName?: string;
  AlarmNames?: string[];
  ResourceARN?: string;
  Tags?: Pair[];
  TagKeys?: string[];
}

export function cloudWatchChecks(cloud: Cloud, name: string, input: Input): Check[] {
  // Composite alarms are described only to a caller who may describe every alarm. Metrics have no ARN.
  if (name === 'DescribeAlarms' || name === 'GetMetricData') return [{ action: `cloudwatch:${name}`, resource: '*' }];
  const names = input.AlarmNames ?? [input.AlarmName ?? []].flat();
  const arns = input.ResourceARN ? [input.ResourceARN] : names.map((one) => alarmArn(cloud, one));
  const actions = name.startsWith('Put') && input.Tags ? [name, 'TagResource'] : [name];
  const requested = requestTagKeys(input.Tags ?? input.TagKeys?.map((Key) => ({ Key })));
  return arns.flatMap((resource) => {
    const keys = { ...requested, ...resourceTagKeys('cloudwatch', alarmAt(cloud, resource)?.tags) };
    return actions.map((action) => ({ action: `cloudwatch:${action}`, resource, keys }));
  });
}
