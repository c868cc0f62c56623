/** Sets of a machine's options, by name. Protections are left out, since every case ends with a destroy. */
const INSTANCE = {
  none: {},
  'in place': { autoRecovery: false, onShutdown: 'terminate', privateDns: { aRecord: true } },
  'while stopped': {
    cpu: { cores: 1, threads: 1 },
    ebsOptimized: true,
    placement: { group: 'rack' },
    capacityReservation: 'none',
  },
  dedicated: { placement: { tenancy: 'dedicated', group: 'other' }, privateDns: { hostname: 'resource-name' } },
  'persistent spot': { spot: { persistent: true } },
};

const POOL = {
  none: {},
  tuned: { ...INSTANCE['while stopped'], autoRecovery: false },
  tagged: { launchTags: { instances: { use: 'app' }, volumes: { backup: 'daily' } } },
  'two interfaces': { networkInterfaces: [{ description: 'front' }, { description: 'back' }] },
};

export const INSTANCE_OPTIONS = Object.keys(INSTANCE);
export const POOL_OPTIONS = Object.keys(POOL);
export const DISK_TAGS = [undefined, { backup: 'daily' }, { backup: 'weekly', holds: 'logs' }];

export const instanceOptions = ({ options }) => INSTANCE[options];

export const poolOptions = ({ options }) => POOL[options];

/** A template tags all disks alike, so these go on the instance. */
export const taggedDisks = ({ disks = [{ device: 'root' }], diskTags: tags }) =>
  tags && { disks: disks.map((disk) => ({ ...disk, tags })) };
