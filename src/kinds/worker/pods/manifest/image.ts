import type { Problem } from '../../../../core/problem.js';
import { type Path, problemAt, type Resource } from '../../../../manifests/krm/index.js';

const REFERENCE = /^(?<name>(?:[^/@]+\/)*[^/:@]+)(?::(?<tag>\w[\w.-]*))?(?:@[\w.+-]+:(?<digest>[\da-fA-F]{32,}))?$/;
const MUTABLE_TAG = /^(latest|main|master|trunk|dev|develop|edge|nightly|stable|staging|prod|production)$/i;

function parseImage(image: string): { name?: string; tag?: string; digest?: string } {
  return REFERENCE.exec(image)?.groups ?? {};
}

/** What the controller does to make a build ID fit a label. */
export function cleanBuildId(text: string): string {
  return text.replace(/[^\w.-]+/g, '-').replace(/^[-._]+|[-._]+$/g, '');
}

/** What the controller's build IDs for an image start with. A dash and its hash must fit too, within 63 characters. */
export function controllerPrefix(image: string, hashLength: number): string | undefined {
  const { name, tag, digest } = parseImage(image);
  const stem = tag ?? digest ?? name?.replace(/^[^/]+\//, '') ?? image;
  const prefix = cleanBuildId(`${stem.slice(0, 62 - hashLength)}-x`).slice(0, -1);
  return prefix || undefined;
}

/** The readable part of a managed worker's build ID. */
export function imageLabel(image: string): string {
  const { tag, digest } = parseImage(image);
  return cleanBuildId((tag ?? digest?.slice(0, 12) ?? 'latest').slice(0, 52)) || 'build';
}

export function mutableTags(
  resource: Resource,
  template: Path,
  containers: readonly { image?: string | undefined }[],
): Problem[] {
  return containers.flatMap(({ image = '' }, index) => {
    const { name, tag = 'latest', digest } = parseImage(image);
    if (!name || digest || !MUTABLE_TAG.test(tag)) return [];
    const path: Path = [...template, 'spec', 'containers', index, 'image'];
    const message = `has the mutable tag "${tag}", so new code can arrive without a new build ID and run under pinned workflows.`;
    return [problemAt(resource, path, message, 'Use a tag that is never reused, or a digest.')];
  });
}
