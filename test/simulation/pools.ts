/** What a simulated pool has beyond its size and its machines. Combinations that AWS refuses give way. */

const TUNINGS = {
  some: { warmup: 30, maxLifetime: '7d', terminationPolicies: 'OldestInstance', metrics: true },
  others: {
    maintenance: { minHealthyPercent: 100, maxHealthyPercent: 150 },
    cooldown: 60,
    zoneDistribution: 'balanced-only',
    metrics: 'GroupMinSize',
    suspend: ['AZRebalance', 'AlarmNotification'],
  },
};

const queue = { namespace: 'Shop', metric: 'Queue' };

const POLICIES = {
  metric: { metric: { ...queue, ofPool: true, target: 10 } },
  'built in': { metric: { metric: 'networkIn', target: 1000 }, predictive: { target: 40 } },
  steps: { steps: { alarm: 'load', add: 1 } },
  'other steps': { steps: { alarm: 'load', resizeTo: 1 }, predictive: { target: 60, forecastOnly: true } },
};

const SCHEDULES = {
  peak: [{ name: 'peak', cron: '0 7 1 9 *', max: 5 }],
  both: [
    { name: 'peak', cron: '0 8 1 9 *', timeZone: 'Europe/Rome', max: 6 },
    { name: 'sale', start: '2099-11-27T06:00:00Z', size: 2 },
  ],
};

export const MIXES = [
  { types: ['t3.micro', 't3.medium'], spotPercent: 50 },
  { types: ['t3.micro', 't3.medium'].map((type) => ({ type, weight: 1 })) },
  { requirements: { vcpus: { min: 2 }, memory: { min: 1024 } } },
];

export const AUTOMATION = {
  tuning: [undefined, ...Object.keys(TUNINGS)],
  policies: [undefined, ...Object.keys(POLICIES)],
  schedules: [undefined, ...Object.keys(SCHEDULES)],
  warmPool: [undefined, { max: 2 }, { min: 1, max: 1, reuse: true }, { state: 'running' }],
  checkpoints: [undefined, [50]],
  metadata: [undefined, 'one', 'two'],
};

/** Lays the automation over the pool's spec, and gives the resources that go with it. */
export function automated(spec, { tuning, policies, schedules, warmPool, checkpoints, metadata }) {
  const { size, mix } = spec;
  const isResized = (policies || schedules) && typeof size === 'number';
  const takesWarmPool = !mix?.spotPercent && !mix?.types?.[0].weight;
  return {
    'AutoScalingGroup/app': {
      ...spec,
      ...TUNINGS[tuning],
      size: isResized ? { min: size, max: size + 2 } : size,
      scaling: { ...spec.scaling, ...POLICIES[policies] },
      schedules: SCHEDULES[schedules],
      warmPool: takesWarmPool ? warmPool : undefined,
      hooks: spec.hooks.map((hook) => ({ ...hook, metadata })),
      rollout: { ...spec.rollout, ...(checkpoints && { checkpoints, checkpointDelay: 30 }) },
    },
    'Alarm/load': POLICIES[policies]?.steps && { ...queue, [policies === 'steps' ? 'above' : 'below']: 5 },
  };
}
