import type * as Acm from '@aws-sdk/client-acm';
import type { Table, Tags } from '../data.js';

export interface Certificate {
  arn: string;
  type: 'AMAZON_ISSUED' | 'IMPORTED';
  /** The main name first. */
  domains: string[];
  keyAlgorithm: Acm.KeyAlgorithm;
  tags: Tags;
  status: Acm.CertificateStatus;
  createdAt: number;
  /** An imported certificate has none. */
  validationMethod?: Acm.ValidationMethod | undefined;
  isExportable?: boolean | undefined;
  /** Since when every name server has had all of its validation records. */
  provenAt?: number | undefined;
  failureReason?: Acm.FailureReason | undefined;
  issuedAt?: number | undefined;
  notAfter?: number | undefined;
  /** When each load balancer, by ARN, was last seen to use it. */
  users: Table<number>;
  /** It is still listed for a while. */
  deletedAt?: number | undefined;
  token?: string | undefined;
}

export interface AcmState {
  /** By ARN. */
  certificates: Table<Certificate>;
}
