import * as z from 'zod';
import { isCountable } from '../../core/names.js';
import { isCron } from './cron.js';
import { says } from './validate.js';

export const text = z.string().min(1);

/** A number of percent, which may have its sign. */
export function percent(number: z.ZodNumber) {
  return z.preprocess((written) => {
    const [, digits] = /^(\d+(?:\.\d+)?) ?%$/.exec(typeof written === 'string' ? written : '') ?? [];
    return digits === undefined ? written : Number(digits);
  }, number);
}

export const dnsLabel = z
  .string()
  .regex(
    /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/,
    says('is not a valid name.', 'Use up to 63 lower-case letters, digits and inner dashes.'),
  );

const objectName = z
  .string()
  .regex(
    /^[a-z\d]([-.a-z\d]{0,251}[a-z\d])?$/,
    says('is not a Kubernetes name.', 'Use lower-case letters, digits, and inner dashes and dots.'),
  );

/** The key of a worker or a connection. */
export const entryKey = z
  .string()
  .regex(
    /^[a-zA-Z\d][-\w.]{0,252}$/,
    says('is not a valid key.', 'Start with a letter or digit, and go on with those, dashes, dots and underscores.'),
  );

export const hostPort = z
  .string()
  .refine(
    (address) => {
      const port = Number(/^(?:[\w.-]+|\[[\da-f:.]+\]):(\d+)$/i.exec(address)?.[1]);
      return port >= 1 && port <= 65535;
    },
    says('is not a host and a port.', 'Write it like temporal.example.com:7233, with no scheme.'),
  )
  .toLowerCase();

export function isPlainUrl(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, username, password } = new URL(address);
  return /^https?:$/.test(protocol) && username + password === '';
}

export const nameRef = { name: objectName.describe('The name of the object, in the namespace of the Jobs.') };

export const keyRef = {
  ...nameRef,
  key: z
    .string()
    .regex(/^(?!\.\.?$|\.\.)[-\w.]{1,253}$/, says('is not a valid key.', 'Use letters, digits, "-", "_" and ".".'))
    .describe('The key within it.'),
};

/** A name that Temporal stores and that goes into its queries. */
function serverName(base: z.ZodString) {
  return base
    .min(1)
    .refine(
      (name) => !/["'\\]/.test(name),
      says('holds a quote or a backslash, so Temporal would miscount its work.', 'Remove them.'),
    )
    .refine(
      (name) => name === name.trim() && !/\p{Cc}/u.test(name),
      says('holds a control character, or a space at one end.', 'Remove it.'),
    )
    .refine((name) => !name.startsWith('__'), says('starts with "__", which Temporal reserves.', 'Start it otherwise.'))
    .refine((name) => Buffer.byteLength(name) <= 255, says('is too long.', 'Keep it to 255 bytes.'));
}

/** The cloud-operator has had both forms. */
export const cloudProject = z
  .union(
    [text, z.strictObject({ id: text.describe('The ID, if `project` is written as a mapping.') })],
    says('is not the ID of a Temporal Cloud project.', 'Write the ID as text, or as {id: ...}.'),
  )
  .meta({ type: ['string', 'object'] })
  .transform((project) => (typeof project === 'string' ? project : project.id))
  .describe(
    'The ID of the Cloud project to create it in. One that exists is never moved. Default: the Default Project.',
  );

export const temporalNamespace = serverName(z.string());

/** It goes into queries. */
export const workflowType = z
  .string()
  .refine(
    isCountable,
    says(
      'is empty, too long, or holds a quote, a backslash or an invisible character.',
      'Write the workflow type as Temporal shows it.',
    ),
  );

export const deploymentName = serverName(z.string()).refine(
  (name) => !/[.:]/.test(name),
  says('holds "." or ":", which Temporal refuses in a deployment name.', 'Use "-" or "/" instead.'),
);

/** A number is refused: tools before us may already have turned 1.10 into 1.1. */
export const buildIdText = z.string(
  says('is not text to YAML, which would read 1.10 as 1.1 and 0123 as 83.', 'Put the build ID in quotes.'),
);

export const buildId = serverName(buildIdText);

/** Whether JSON carries the value unchanged. */
export function isExactJson(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isExactJson);
  return typeof value !== 'bigint';
}

export const schedule = z
  .string()
  .refine(isCron, says('is not a schedule that a CronJob takes.', 'Write five fields, such as "*/5 * * * *".'));
