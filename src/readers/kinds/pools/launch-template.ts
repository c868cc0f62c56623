import type { ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { equalTo } from '../../../aws/filters.js';
import { listLaunchTemplates } from '../../../aws/listings.js';
import { groupBy, orNothing } from '../../../model/collections.js';
import { roleHeldThrough } from '../../../model/kinds/identity/names.js';
import { groupsOnInterfaces, readInterfaces } from '../../../model/kinds/pools/template-interfaces.js';
import { notesOf } from '../../../model/ownership.js';
import { secretPlaceholder } from '../../../model/placeholder.js';
import { TrueupError } from '../../../model/problem.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader, Reading } from '../../reader.js';
import { toMachine } from '../machines/machine-sources.js';
import { templateExtrasOf } from './template-extras.js';

function unsetImdsOf({ MetadataOptions: options }: ResponseLaunchTemplateData): string[] | undefined {
  const unset = [...(options?.HttpTokens ? [] : ['tokens']), ...(options?.InstanceMetadataTags ? [] : ['tags'])];
  return orNothing(unset);
}

/** By template id. Some emulators list a template with only the tags that it was created with. */
async function readTags({ aws }: Reading) {
  const input = { Filters: [equalTo('resource-type', ['launch-template'])], MaxResults: 1000 };
  return groupBy(await aws.list('ec2:DescribeTags', input, (page) => page.Tags), ({ ResourceId }) => ResourceId);
}

export const launchTemplate: Reader<'LaunchTemplate'> = {
  filters: { id: 'launch-template-id', name: 'launch-template-name' },

  foreseen: ({ fields: { image } }) => (image.startsWith('ami-') ? [{ topic: 'rootDevice', about: image }] : []),

  async list(reading, filters) {
    // AWS cannot filter templates by id.
    const ids = filters.find(({ Name }) => Name === 'launch-template-id')?.Values;
    const listed = await listLaunchTemplates(reading.aws, ids ? [] : filters);
    const wanted = listed.filter(({ LaunchTemplateId }) => ids?.includes(LaunchTemplateId) ?? true);
    const tags = wanted.length > 0 ? await readTags(reading) : undefined;
    return wanted.map((found) => ({
      id: found.LaunchTemplateId,
      awsName: found.LaunchTemplateName,
      tags: fromAwsTags(tags?.get(found.LaunchTemplateId)),
      fields: toMachine({}),
      facts: {
        latestVersion: found.LatestVersionNumber ?? 1,
        defaultVersion: found.DefaultVersionNumber ?? 1,
        extras: {},
      },
      holds: [],
      createdAt: found.CreateTime?.toISOString(),
    }));
  },

  async complete({ aws, secrets }, templates) {
    const versions = await aws.list(
      'ec2:DescribeLaunchTemplateVersions',
      { Versions: ['$Latest'], MaxResults: 200 },
      (page) => page.LaunchTemplateVersions,
    );
    const latest = new Map(versions.map((version) => [version.LaunchTemplateId, version]));
    return templates.map((template) => {
      const { LaunchTemplateData: data, VersionNumber = 0 } = latest.get(template.id) ?? {};
      if (!data)
        throw new TrueupError({
          cause: `AWS lists ${template.id} but none of its versions.`,
          fix: 'Try again in a moment.',
        });
      const [imageLookup, image] = notesOf(template.tags).image?.split('.') ?? [];
      const fields = { ...toMachine(data), imageLookup: image === data.ImageId ? imageLookup : undefined };
      // A new version needs the user data again, also where the manifest leaves it as found.
      if (fields.userData && data.UserData) secrets.set(secretPlaceholder(fields.userData.digest), data.UserData);
      const facts = {
        ...template.facts,
        latestVersion: VersionNumber,
        extras: templateExtrasOf(data),
        unsetImds: unsetImdsOf(data),
      };
      return {
        ...template,
        fields,
        facts,
        holds: [
          ...fields.securityGroups,
          ...groupsOnInterfaces(readInterfaces(data.NetworkInterfaces)),
          ...roleHeldThrough(fields.instanceProfile),
        ],
      };
    });
  },
};
