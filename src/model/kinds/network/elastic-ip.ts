import { defineKind } from '../../kind.js';

export interface ElasticIpFacts {
  publicIp: string;
  /** The instance or, failing that, the interface that has it. */
  user?: string | undefined;
}

export const elasticIp = defineKind<Record<never, never>, ElasticIpFacts>()({
  summary: 'A public address that outlives what uses it.',
  ownedBy: { tags: 'ec2', type: 'elastic-ip' },
  fields: {},
  status: (_, { publicIp, user }) => ({ publicIp, usedBy: user }),
});
