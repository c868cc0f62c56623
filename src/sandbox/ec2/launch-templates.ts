import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { isBetween, toPairs, unique } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { checkUserData } from './launch-options.js';
import { LISTING, list, pageOf } from './listing.js';
import { all, createOnce, find, insert, oncePerToken } from './resources.js';
import type { LaunchTemplate, LaunchTemplateVersion } from './state.js';
import { tagsOnCreate } from './tags.js';

const IDENTITY = ['LaunchTemplateId', 'LaunchTemplateName'] as const;
const PAGE_LIMITS = { least: 1, most: 200 };

type TemplateIdentity = Pick<Ec2.LaunchTemplateSpecification, (typeof IDENTITY)[number]>;

export function findTemplate(
  cloud: Cloud,
  { LaunchTemplateId: id, LaunchTemplateName: name }: TemplateIdentity,
): LaunchTemplate {
  if (id && name) badCombination('Specify the launch template id or name, not both.');
  if (!name) return find(cloud, 'launchTemplates', need(id, 'LaunchTemplateId'));
  return (
    all(cloud, 'launchTemplates').find((template) => template.name === name && cloud.sees(template.id)) ??
    refuse(
      'InvalidLaunchTemplateName.NotFoundException',
      `The specified launch template, with template name ${name}, does not exist.`,
    )
  );
}

const numbersOf = ({ versions }: LaunchTemplate): number[] =>
  versions.flatMap(({ isDeleted }, index) => (isDeleted ? [] : index + 1));

const latestOf = ({ versions }: LaunchTemplate): number => versions.findLastIndex(({ isDeleted }) => !isDeleted) + 1;

export function peekVersion(template: LaunchTemplate, name = '$Default') {
  const number = { $Default: template.defaultVersion, $Latest: latestOf(template) }[name] ?? Number(name);
  const version = template.versions[number - 1];
  return version && !version.isDeleted ? { number, version } : undefined;
}

export const findVersion = (template: LaunchTemplate, name = '$Default') =>
  peekVersion(template, name) ??
  refuse(
    'InvalidLaunchTemplateId.VersionNotFound',
    `Could not find launch template version ${name} for ${template.id}`,
  );

/** Gives the error, if the version stays. Nothing checks whether a pool still launches it. */
function deleteVersion(template: LaunchTemplate, name: string): Ec2.ResponseError | undefined {
  const found = peekVersion(template, name);
  if (!found)
    return { Code: 'launchTemplateVersionDoesNotExist', Message: 'The launch template version does not exist.' };
  if (found.number === template.defaultVersion)
    return { Code: 'unexpectedError', Message: 'The default version cannot be deleted.' };
  found.version.isDeleted = true;
  return undefined;
}

function render(template: LaunchTemplate): Ec2.LaunchTemplate {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    CreateTime: new Date(template.createdAt),
    DefaultVersionNumber: template.defaultVersion,
    LatestVersionNumber: latestOf(template),
    Tags: toPairs(template.tags),
  };
}

function renderVersion(template: LaunchTemplate, name: string | undefined): Ec2.LaunchTemplateVersion {
  const { number, version } = findVersion(template, name);
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    VersionNumber: number,
    VersionDescription: version.description,
    DefaultVersion: number === template.defaultVersion,
    CreateTime: new Date(version.createdAt),
    LaunchTemplateData: version.data as Ec2.ResponseLaunchTemplateData,
  };
}

/** AWS barely validates a template's contents: mistakes surface at launch. */
function newVersion(
  cloud: Cloud,
  data: Ec2.RequestLaunchTemplateData,
  description: string | undefined,
): LaunchTemplateVersion {
  if (Object.keys(data).length === 0)
    refuse('MissingParameter', 'Launch template data must contain at least one parameter');
  if ((description?.length ?? 0) > 255) badValue('A version description is at most 255 characters.');
  checkUserData(data.UserData);
  return { description, createdAt: cloud.now, data };
}

function selectVersions(cloud: Cloud, input: Ec2.DescribeLaunchTemplateVersionsRequest): Ec2.LaunchTemplateVersion[] {
  const { Versions = [], MinVersion = 1, MaxVersion = Infinity } = input;
  const named = input.LaunchTemplateId ?? input.LaunchTemplateName;
  if (!named && (Versions.length === 0 || Versions.some((name) => !name.startsWith('$')))) {
    refuse('MissingParameter', 'Without a launch template, the versions must be $Latest, $Default or both.');
  }
  const templates = named
    ? [findTemplate(cloud, input)]
    : all(cloud, 'launchTemplates').filter(({ id }) => cloud.sees(id));
  return templates.flatMap((template) => {
    const numbers =
      Versions.length > 0 ? Versions.map((name) => findVersion(template, name).number) : numbersOf(template);
    return unique(numbers)
      .filter((number) => number >= Number(MinVersion) && number <= Number(MaxVersion))
      .map((number) => renderVersion(template, String(number)));
  });
}

export const launchTemplateActions = {
  CreateLaunchTemplate: action(
    ['LaunchTemplateName!', 'LaunchTemplateData!', 'VersionDescription', 'ClientToken', 'TagSpecifications'],
    (cloud, input) => {
      const template = createOnce(cloud, 'launchTemplates', input, () => {
        const name = input.LaunchTemplateName;
        if (!/^[a-zA-Z0-9().\-/_]{3,128}$/.test(name)) {
          refuse('InvalidLaunchTemplateName.MalformedException', `The launch template name '${name}' is not valid.`);
        }
        const existing = all(cloud, 'launchTemplates');
        if (existing.some((other) => other.name === name)) {
          refuse('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
        }
        cloud.checkRegionalQuota(() => existing.length, 5000, 'LaunchTemplateLimitExceeded');
        return insert(cloud, 'launchTemplates', {
          name,
          createdAt: cloud.now,
          defaultVersion: 1,
          versions: [newVersion(cloud, input.LaunchTemplateData, input.VersionDescription)],
          tags: tagsOnCreate('launchTemplates', input),
        });
      });
      return { LaunchTemplate: render(template) };
    },
  ),

  DescribeLaunchTemplates: action([...LISTING, 'LaunchTemplateIds', 'LaunchTemplateNames'], (cloud, input) => {
    const named =
      input.LaunchTemplateNames?.map((LaunchTemplateName) => findTemplate(cloud, { LaunchTemplateName }).id) ?? [];
    const ids = [...(input.LaunchTemplateIds ?? []), ...named];
    const page = list(cloud, 'launchTemplates', ids.length > 0 ? { Filters: input.Filters } : input, {
      ...PAGE_LIMITS,
      ids,
      filters: { 'launch-template-name': (template) => template.name },
    });
    return { LaunchTemplates: page.items.map(render), NextToken: page.token };
  }),

  DeleteLaunchTemplate: action(IDENTITY, (cloud, input) => {
    const template = findTemplate(cloud, input);
    delete cloud.state.launchTemplates[template.id];
    return { LaunchTemplate: render(template) };
  }),

  CreateLaunchTemplateVersion: action(
    [...IDENTITY, 'LaunchTemplateData!', 'SourceVersion', 'VersionDescription', 'ClientToken'],
    (cloud, input) => {
      const template = findTemplate(cloud, input);
      const [number] = oncePerToken(cloud, `CreateLaunchTemplateVersion ${template.id}`, input, () => {
        const inherited = input.SourceVersion ? findVersion(template, input.SourceVersion).version.data : {};
        const version = newVersion(cloud, { ...inherited, ...input.LaunchTemplateData }, input.VersionDescription);
        return [String(template.versions.push(version))];
      });
      return { LaunchTemplateVersion: renderVersion(template, number) };
    },
  ),

  DescribeLaunchTemplateVersions: action(
    [...IDENTITY, 'Versions', 'MinVersion', 'MaxVersion', 'MaxResults', 'NextToken'],
    (cloud, input) => {
      const newestFirst = ({ LaunchTemplateId, VersionNumber = 0 }: Ec2.LaunchTemplateVersion) =>
        `${LaunchTemplateId} ${9e6 - VersionNumber}`;
      const paging = { MaxResults: PAGE_LIMITS.most, ...input };
      const page = pageOf(cloud, selectVersions(cloud, input), newestFirst, paging, PAGE_LIMITS);
      return { LaunchTemplateVersions: page.items, NextToken: page.token };
    },
  ),

  // A version that stays is reported in the reply, and the call succeeds.
  DeleteLaunchTemplateVersions: action([...IDENTITY, 'Versions!'], (cloud, input) => {
    const template = findTemplate(cloud, input);
    if (!isBetween(input.Versions.length, 1, 200)) badValue('Specify 1 to 200 launch template versions.');
    if (input.Versions.some((name) => !/^\d+$/.test(name))) badValue('A version to delete is given by its number.');
    const results = input.Versions.map((name) => ({
      LaunchTemplateId: template.id,
      LaunchTemplateName: template.name,
      VersionNumber: Number(name),
      ResponseError: deleteVersion(template, name),
    }));
    return {
      SuccessfullyDeletedLaunchTemplateVersions: results.filter(({ ResponseError }) => !ResponseError),
      UnsuccessfullyDeletedLaunchTemplateVersions: results.filter(({ ResponseError }) => ResponseError),
    };
  }),

  ModifyLaunchTemplate: action([...IDENTITY, 'DefaultVersion!', 'ClientToken'], (cloud, input) => {
    const template = findTemplate(cloud, input);
    template.defaultVersion = findVersion(template, input.DefaultVersion).number;
    return { LaunchTemplate: render(template) };
  }),
} satisfies Actions<Ec2.EC2>;
