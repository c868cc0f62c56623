import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { ec2, instancesIn } from '../diff/kinds/machines/fixtures.js';
import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { assertCovered } from './coverage.js';
import { FEATURES } from './ec2-instance.features.js';

const test = suite('port of terraform-aws-ec2-instance');

const KEY = 'arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555';

const small = { image: { owner: 'amazon', name: 'al2023-ami-*-x86_64' }, type: 't3.micro' };
const placed = { ...small, subnet: 'a', securityGroups: 'machines' };
const large = {
  ...placed,
  publicIp: true,
  userData: '#!/bin/sh\ndate > /run/started\n',
  cpu: { cores: 2, threads: 1 },
  disks: [
    { device: 'root', size: 40, throughput: 250, encrypted: true, tags: { holds: 'system' } },
    { device: '/dev/sdg', size: 8, kmsKey: KEY, tags: { holds: 'data' } },
  ],
};
const clustered = { ...large, role: 'machines', placement: { group: 'cluster' }, stopProtection: false };

const instance = (metadata, spec) => ({ apiVersion: 'trueup/v1', kind: 'Instance', metadata, spec });

function port(reservation) {
  const { documents } = Stack.named('machines', {
    vpc: 'main',
    tags: { team: 'compute' },
    environments: { dev: {}, prod: {} },
  })
    .with('Vpc/main', { cidr: '10.0.0.0/16' })
    .with('InternetGateway/main')
    .with('Subnet/a', { cidr: '10.0.0.0/24', zone: 'us-east-1a' })
    .with('Subnet/b', { cidr: '10.0.1.0/24', zone: 'us-east-1b' })
    .with('SecurityGroup/machines', { ingress: [{ ports: 80, from: '10.0.0.0/8' }] })
    .with('Role/machines', { managedPolicies: ['ReadOnlyAccess'] })
    .with('NetworkInterface/lasting', { subnet: 'a' })
    .with('Instance/sleeper', { ...clustered, type: 'c5.xlarge', hibernation: true })
    .with('Instance/sealed', { ...clustered, type: 'c6a.xlarge', amdSevSnp: true, tags: { hours: 'office' } })
    .with('Instance/spot', { ...large, type: 'c5.xlarge', spot: { maxPrice: '0.2', persistent: true } })
    .with('Instance/attached', { ...small, networkInterfaces: ['lasting'] })
    .with('Instance/aware', { ...placed, imds: { hopLimit: 4, tags: true } })
    .with('Instance/bursting', { ...placed, type: 't2.micro', cpuCredits: 'unlimited', autoRecovery: true })
    .with('Instance/pinned', { ...placed, lifecycle: { ignore: ['image'] } })
    .with('Instance/reserved', { ...placed, publicIp: false, capacityReservation: reservation });
  const forEach = [
    { zone: 'a', type: 't3.small' },
    { zone: 'b', type: 't3.medium' },
  ];
  return new Stack([
    ...documents,
    instance({ name: 'in-$(each.zone)', forEach }, { ...placed, subnet: '$(each.zone)', type: '$(each.type)' }),
    instance({ name: 'standby', environments: ['prod'] }, placed),
  ]).in('dev');
}

test('applies, plans clean and is destroyed whole', async () => {
  const account = new Account();
  const { CapacityReservation } = ec2(account, 'CreateCapacityReservation', {
    InstanceType: 't3.micro',
    InstancePlatform: 'Linux/UNIX',
    AvailabilityZone: 'us-east-1a',
    InstanceCount: 1,
  });
  const found = account.sandbox.inventory();
  const stack = port(CapacityReservation.CapacityReservationId);
  await account.apply(stack);
  assert.is(instancesIn(account).length, 10);
  await account.destroy(stack);
  assert.equal(account.sandbox.inventory(), found);
});

test('gives every feature that it claims', () => assertCovered(FEATURES, port('cr-1')));

test.run();
