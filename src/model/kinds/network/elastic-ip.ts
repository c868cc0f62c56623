import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';

export interface ElasticIpFacts {
  /** An address of a carrier or an Outpost has none. */
  publicIp?: string | undefined;
  /** The instance or, failing that, the interface that has the address. */
  user?: Id | undefined;
}

export const elasticIp = defineKind<object, ElasticIpFacts>()({
  summary: 'A public address that outlives what uses it.',
  ownedBy: { tags: 'ec2', type: 'elastic-ip' },
  fields: {},
  status: (_, { publicIp, user }) => ({ publicIp, usedBy: user }),
});
