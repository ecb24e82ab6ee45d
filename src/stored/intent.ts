import * as z from 'zod';
import { canonicalJson } from '../core/canonical.js';
import { shortHash } from '../core/hash.js';
import { commonIntentSchema } from '../core/intent.js';
import { InputError } from '../core/problem.js';
import type { Intent } from '../kinds/index.js';
import { KINDS } from '../kinds/registry.js';
import { formatPath, type Path } from '../manifests/krm/index.js';
import { FORMAT, FORMATS, refuseNewer } from './format.js';

const LIMIT = 200 * 1024;
/** Client-side apply keeps an escaped copy in an annotation, which may have 256 KiB. */
const ESCAPED_LIMIT = 254 * 1024;

const commonSchema = z.object({ format: z.literal(FORMATS), ...commonIntentSchema.shape });

/** Canonical JSON: equal intents give equal text. */
export function encodeIntent(intent: Intent): string {
  const text = canonicalJson(
    Object.assign({ ...intent, format: FORMAT }, ...KINDS.map(({ stored }) => stored.encode?.(intent))),
  );
  const size = Buffer.byteLength(text);
  if (size <= LIMIT && Buffer.byteLength(JSON.stringify(text)) <= ESCAPED_LIMIT) return text;
  throw new InputError({
    message: `The intent of ${intent.name} takes ${Math.ceil(size / 1024)} KiB, too much for its ConfigMap (200 KiB at most).`,
    mend: 'Split the package, or move large gate inputs to a ConfigMap outside it.',
  });
}

/** `where` names the ConfigMap in an error. */
export function decodeIntent(text: string, where: string): Intent {
  const damaged = (path: Path) =>
    new InputError({
      file: where,
      field: formatPath(path) || undefined,
      message: 'The stored intent is damaged.',
      mend: 'Sync the package again, which rewrites it.',
    });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw damaged([]);
  }
  refuseNewer('The stored intent', value, where);
  function parse<T>(schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(value);
    if (!parsed.success) throw damaged((parsed.error.issues[0]?.path ?? []) as Path);
    return parsed.data;
  }
  const { format: _, ...common } = parse(commonSchema);
  return Object.assign(common, ...KINDS.map(({ stored }) => stored.decode({ parse, damaged, common })));
}

/** Undefined if the intent does not state it, or cannot be read. It takes any format. */
export function sweepIntervalIn(text: string | undefined): number | undefined {
  try {
    return z.object({ sweepInterval: z.number() }).parse(JSON.parse(text ?? '')).sweepInterval;
  } catch {
    return undefined;
  }
}

/** Tells one stored intent from another. It fits in a label. */
export function digestOf(text: string): string {
  return shortHash(text, 32);
}
