import type * as CloudWatch from '@aws-sdk/client-cloudwatch';
import type { Table, Tags } from '../data.js';

export interface Metric {
  namespace: string;
  name: string;
  dimensions: Table<string>;
}

/** A value, and how often it was measured. */
export interface Sample {
  value: number;
  count: number;
}

export type MetricAlarmSettings = Omit<CloudWatch.PutMetricAlarmInput, 'AlarmName' | 'Tags'>;
export type CompositeAlarmSettings = Omit<CloudWatch.PutCompositeAlarmInput, 'AlarmName' | 'Tags'>;

interface AlarmBase {
  name: string;
  tags: Tags;
}

export interface MetricAlarm extends AlarmBase {
  type: 'MetricAlarm';
  settings: MetricAlarmSettings;
  state: CloudWatch.StateValue;
  /** The metric's samples in each of the last minutes, oldest first. */
  recent: Sample[][];
}

/** Its state follows from those of the alarms in its rule. */
export interface CompositeAlarm extends AlarmBase {
  type: 'CompositeAlarm';
  settings: CompositeAlarmSettings;
}

export type Alarm = MetricAlarm | CompositeAlarm;

export interface CloudWatchState {
  /** By name, which alarms of every type share. */
  alarms: Table<Alarm>;
}
