/** The fields that a template has beyond those of a machine. */
import type { LaunchTemplateTagSpecificationRequest, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import { optional } from '../../schema.js';
import { type SettingValues, settingsIn } from '../../setting.js';
import { fromAwsTags, type Tags, toAwsTags, userTags } from '../../tags.js';
import { object } from '../../values.js';
import { type Machine, TEMPLATE_FIELDS } from '../machines/machine.js';
import { type TemplateInterface, templateInterfaces } from './template-interfaces.js';

const setting = settingsIn<object, RequestLaunchTemplateData>();

const TAGGED = [
  ['instances', 'instance'],
  ['volumes', 'volume'],
  ['interfaces', 'network-interface'],
  ['spotRequests', 'spot-instances-request'],
] as const;

type LaunchTags = { [Name in (typeof TAGGED)[number][0]]?: Tags | undefined };

function readLaunchTags(found: LaunchTemplateTagSpecificationRequest[]): LaunchTags {
  const entries = TAGGED.flatMap(([name, type]) => {
    const tags = found.flatMap(({ ResourceType, Tags = [] }) => (ResourceType === type ? Tags : []));
    return tags.length > 0 ? [[name, fromAwsTags(tags)]] : [];
  });
  return Object.fromEntries(entries);
}

const someTags = { ...userTags, minProperties: 1 };

const launchTags = object(
  {
    instances: optional(someTags, "A pool's own tags win over these."),
    volumes: optional(someTags, 'For every disk alike.'),
    interfaces: optional(someTags, 'For every network interface alike.'),
    spotRequests: optional(someTags, 'Only beside `spot`.'),
  },
  { minProperties: 1 },
);

export const ALL_TEMPLATE_FIELDS = {
  ...TEMPLATE_FIELDS,
  networkInterfaces: optional(templateInterfaces, "For a pool's members. The first is primary.", {
    leftAsFound: 'until set',
  }),
  launchTags: setting(optional(launchTags, 'Tags for what a pool launches from it.', { leftAsFound: true }), {
    request: 'TagSpecifications',
    spelling: {
      read: readLaunchTags,
      write: (given) =>
        TAGGED.flatMap(([name, ResourceType]) => (given[name] ? { ResourceType, Tags: toAwsTags(given[name]) } : [])),
    },
  }),
};

export type TemplateFields = Machine &
  Pick<SettingValues<typeof ALL_TEMPLATE_FIELDS>, 'launchTags'> & {
    networkInterfaces?: TemplateInterface[] | undefined;
  };
