import { cleanEnv } from '../../support/cli.js';

// These tests call the loaders in this process, which look for their programs on its PATH.
Object.assign(process.env, cleanEnv());

export const manifest = (kind, name, rest = '', apiVersion = 'v1') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}`;
export const configMap = (name, rest = '') => manifest('ConfigMap', name, rest);
export const ours = (kind, name, rest = '') => manifest(kind, name, rest, 'temporal-gitops.dev/v1alpha1');
export const LOCAL = '  annotations:\n    config.kubernetes.io/local-config: "true"\n';
export const chart = (name, rest = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${rest}`;

export const names = ({ resources }) => resources.map(({ name }) => name);
export const valueOfKind = ({ resources }, kind) => resources.find((resource) => resource.kind === kind).value;
