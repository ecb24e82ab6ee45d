import { type Command, Option } from 'commander';
import { InputError, type Problem } from '../../core/problem.js';
import { isMapping, type Mapping, readValues } from '../krm/index.js';

/** What a user may say about a source, as flags or as plugin parameters. */
export interface SourceOptions {
  readonly namespace?: string | undefined;
  readonly values?: readonly string[] | undefined;
  /** Helm values, as YAML text. */
  readonly valuesObject?: string | undefined;
  /** `true` or `false`. It is text, as every plugin parameter is. */
  readonly ignoreMissingValueFiles?: string | undefined;
  readonly set?: readonly string[] | undefined;
  readonly releaseName?: string | undefined;
  readonly image?: readonly string[] | undefined;
  readonly nameSuffix?: string | undefined;
  /** The Argo CD Application that the flags stand for. It is no parameter, since the plugin is told. */
  readonly app?: string | undefined;
}

interface SourceOption {
  readonly key: keyof SourceOptions;
  /** The flag without its dashes, and the plugin's parameter. */
  readonly name: string;
  readonly placeholder: string;
  readonly description: string;
  readonly repeats?: true;
  /** It often holds a password, so it is never printed. */
  readonly isPrivate?: true;
  /** The one kind of source that it is for, if not all. */
  readonly only?: SourceKind;
  readonly pattern: RegExp;
  readonly mend: string;
}

export const SOURCE_OPTIONS: readonly SourceOption[] = [
  {
    key: 'namespace',
    name: 'namespace',
    placeholder: 'name',
    description: 'Kubernetes namespace for resources that name none',
    pattern: /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/,
    mend: 'Use up to 63 lower-case letters, digits and inner dashes.',
  },
  {
    key: 'values',
    name: 'values',
    placeholder: 'file',
    description: 'Helm values file',
    repeats: true,
    only: 'helm',
    pattern: /^(?!\w+:\/\/)[^\0]+$/,
    mend: 'Give the path of a file; URLs are not fetched.',
  },
  {
    key: 'valuesObject',
    name: 'values-object',
    placeholder: 'yaml',
    description: 'Helm values, as YAML or JSON',
    isPrivate: true,
    only: 'helm',
    pattern: /^[^\0]*$/,
    mend: 'Write a mapping, as in a values file.',
  },
  {
    key: 'ignoreMissingValueFiles',
    name: 'ignore-missing-value-files',
    placeholder: 'true|false',
    description: 'Skip the Helm values files that do not exist',
    only: 'helm',
    pattern: /^(true|false)$/,
    mend: 'Write true or false.',
  },
  {
    key: 'set',
    name: 'set',
    placeholder: 'key=value',
    description: 'Helm value',
    isPrivate: true,
    repeats: true,
    only: 'helm',
    pattern: /^[^=\0]+=[^\0]*$/,
    mend: 'Write it as key=value.',
  },
  {
    key: 'releaseName',
    name: 'release-name',
    placeholder: 'name',
    description: 'Helm release name',
    only: 'helm',
    pattern: /^[a-z\d]([-.a-z\d]{0,51}[a-z\d])?$/,
    mend: 'Use up to 53 lower-case letters, digits, and inner dashes and dots.',
  },
  {
    key: 'image',
    name: 'image',
    placeholder: '[old=]image:tag',
    description: 'kustomize image override',
    repeats: true,
    only: 'kustomize',
    pattern: /^(\w[\w.:/-]*=)?\w[\w.:/-]*(@\w+:\w+)?$/,
    mend: 'Write it as image:tag, image@digest or old=image:tag.',
  },
  {
    key: 'nameSuffix',
    name: 'name-suffix',
    placeholder: 'suffix',
    description: 'kustomize name suffix',
    only: 'kustomize',
    pattern: /^[-.a-z\d]*[a-z\d]$/,
    mend: 'Use lower-case letters, digits, dashes and dots, such as -pr-12.',
  },
];

/** The command's parsed options are then `SourceOptions`. */
export function addSourceOptions(command: Command): Command {
  for (const { name, placeholder, description, repeats } of SOURCE_OPTIONS) {
    const option = new Option(`--${name} <${placeholder}>`, repeats ? `${description} (repeatable)` : description);
    command.addOption(repeats ? option.argParser((value, earlier: string[] = []) => [...earlier, value]) : option);
  }
  return command.option(
    '--app <name>',
    'Argo CD Application whose .argocd-source file is read, and the default release name',
  );
}

export function inlineValues(text: string): Mapping {
  const field = '--values-object';
  const mend = 'Give one mapping as text, as in a values file.';
  let documents: unknown[];
  try {
    documents = readValues(text, field).filter((document) => document !== null && document !== undefined);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError({ field, message: `is not valid YAML at line ${error.problems[0]?.line ?? 1}.`, mend });
  }
  const [values = {}, ...more] = documents;
  if (isMapping(values) && more.length === 0) return values;
  throw new InputError({ field, message: 'is not a mapping.', mend });
}

const KIND_NAMES: Readonly<Record<SourceKind, string>> = {
  directory: 'a plain directory',
  kpt: 'a kpt package',
  kustomize: 'a kustomization',
  helm: 'a Helm chart',
  file: 'a file',
  stdin: 'standard input',
};

/** Values are never quoted back: `--set` often carries a password. */
export function checkOptions(options: SourceOptions, kind: SourceKind): void {
  const problems = SOURCE_OPTIONS.flatMap(({ key, name, only, pattern, mend }): Problem[] => {
    const values = [options[key] ?? []].flat();
    const field = `--${name}`;
    if (values.length > 0 && only !== undefined && only !== kind) {
      return [
        {
          field,
          message: `is for ${KIND_NAMES[only]}, and this source is ${KIND_NAMES[kind]}.`,
          mend: 'Remove it, or check the path.',
        },
      ];
    }
    return values.every((value) => pattern.test(value)) ? [] : [{ field, message: 'is not valid.', mend }];
  });
  if (problems.length > 0) throw new InputError(...problems);
}

export type SourceKind = 'directory' | 'kpt' | 'kustomize' | 'helm' | 'file' | 'stdin';
