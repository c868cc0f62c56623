/** The sizes and speeds that EBS takes. */
import type { Storage } from '../../../model/kinds/machines/disks.js';
import { CHECK_REGION } from '../../../model/problem.js';
import type { Scope } from '../../contract/scope.js';

interface Limits {
  leastSize: number;
  mostSize: number;
  iops?: { least: number; most: number; perGib: number };
}

const LIMITS: Record<string, Limits> = {
  gp2: { leastSize: 1, mostSize: 16_384 },
  gp3: { leastSize: 1, mostSize: 65_536, iops: { least: 3000, most: 80_000, perGib: 500 } },
  io1: { leastSize: 4, mostSize: 16_384, iops: { least: 100, most: 64_000, perGib: 50 } },
  io2: { leastSize: 4, mostSize: 65_536, iops: { least: 100, most: 256_000, perGib: 1000 } },
  st1: { leastSize: 125, mostSize: 16_384 },
  sc1: { leastSize: 125, mostSize: 16_384 },
  standard: { leastSize: 1, mostSize: 1024 },
};

const IOPS_PER_MIB_S = 4;

interface Subject {
  /** Begins a sentence: "The disk /dev/sdf". */
  noun: string;
  at: string;
  /** What the volume is a copy of, unless it names a snapshot. */
  source?: { name: string; size: number } | undefined;
}

export function checkPerformance({ type, size, iops, throughput }: Storage, { noun, at }: Subject, scope: Scope): void {
  const limits = type && LIMITS[type];
  if (!limits || !size) return;
  const { leastSize, mostSize } = limits;
  if (size < leastSize || size > mostSize) {
    const cause = `${noun} has ${size} GiB, and ${type} takes ${leastSize} to ${mostSize}.`;
    scope.refuse(at, cause, 'Change the size or the type.');
  }
  if (!limits.iops || !iops) return;
  const { least, most, perGib } = limits.iops;
  const mostHere = Math.min(most, Math.max(least, size * perGib));
  if (iops < least || iops > mostHere) {
    const cause = `${noun} has ${iops} IOPS, and ${size} GiB of ${type} take ${least} to ${mostHere}.`;
    scope.refuse(at, cause, 'Change the IOPS, the size or the type.');
  }
  if (throughput && throughput * IOPS_PER_MIB_S > iops) {
    const cause = `${noun} has ${iops} IOPS, and ${throughput} MiB/s need ${throughput * IOPS_PER_MIB_S}.`;
    scope.refuse(at, cause, 'Raise the IOPS, or lower the throughput.');
  }
}

function snapshotAsSource(id: string, at: string, scope: Scope): Subject['source'] {
  const size = scope.check('snapshotSize', id);
  if (size === null) scope.refuse(at, `There is no snapshot ${id}.`, CHECK_REGION);
  return size ? { name: `the snapshot ${id}`, size } : undefined;
}

/** For a volume that is about to be made. */
export function checkVolume(wanted: Storage, subject: Subject, scope: Scope): void {
  const { noun, at } = subject;
  const source = wanted.snapshot ? snapshotAsSource(wanted.snapshot, at, scope) : subject.source;
  const { size = source?.size } = wanted;
  if (source && size && size < source.size)
    scope.refuse(
      at,
      `${noun} has ${size} GiB, and ${source.name} needs ${source.size}.`,
      `Give it at least ${source.size}.`,
    );
  checkPerformance({ ...wanted, size }, subject, scope);
}
