import type * as Route53 from '@aws-sdk/client-route-53';
import type { Table } from '../data.js';

/** As Route 53 lists it: the name in lower case, escaped, and with a final dot. */
export type RecordSet = Route53.ResourceRecordSet & { Name: string; Type: Route53.RRType };

/** One accepted batch. Undoing the latest ones gives the zone as a name server or a cache may still know it. */
export interface ZoneChange {
  id: string;
  submittedAt: number;
  /** When the last of Route 53's name servers has it. */
  inSyncAt: number;
  removed: RecordSet[];
  added: RecordSet[];
}

export interface HostedZone {
  id: string;
  name: string;
  callerReference: string;
  /** Only a private zone has any. */
  vpcIds: string[];
  /** By name, type and set identifier. */
  records: Table<RecordSet>;
  /** Oldest first. */
  changes: ZoneChange[];
}

export interface Route53State {
  /** Oldest first. */
  hostedZones: Table<HostedZone>;
}
