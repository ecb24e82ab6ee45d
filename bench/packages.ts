import { parse } from 'yaml';
import type { Files } from '../test/support/paths.js';

const SYNC = `apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  connections:
    default:
      hostPort: 127.0.0.1:1
  defaults:
    temporalNamespace: shop
`;

const metadata = (name: string) => `metadata:
  name: ${name}
  namespace: shop
  labels:
    app.kubernetes.io/name: ${name}
    app.kubernetes.io/part-of: shop`;

function application(name: string, worker: boolean): string[] {
  return [
    `apiVersion: apps/v1
kind: Deployment
${metadata(name)}${worker ? `\n  annotations:\n    temporal-gitops.dev/worker: ${name}` : ''}
spec:
  replicas: 2 # one for each zone
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
    spec:
      serviceAccountName: ${name}
      containers:
      - name: main
        image: registry.example.com/${name}:1.4.2
        ports:
        - containerPort: 8080
        envFrom:
        - configMapRef:
            name: ${name}
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
        readinessProbe:
          httpGet:
            path: /ready
            port: 8080
`,
    `apiVersion: v1
kind: Service
${metadata(name)}
spec:
  selector:
    app: ${name}
  ports:
  - port: 80
    targetPort: 8080
`,
    `apiVersion: v1
kind: ConfigMap
${metadata(name)}
data:
  LOG_LEVEL: info
  QUEUE: ${name}
  RETRIES: "3"
`,
    `apiVersion: v1
kind: ServiceAccount
${metadata(name)}
`,
  ];
}

/** `size` resources: a TemporalSync, then four to an application and a file. One in a hundred is a managed worker. */
export function packageOf(size: number): Files {
  const files: Files = { 'temporal.yaml': SYNC };
  for (let index = 0, left = size - 1; left > 0; index++, left -= 4) {
    const name = `app-${index}`;
    files[`apps/${name}.yaml`] = application(name, index % 25 === 0)
      .slice(0, left)
      .join('---\n');
  }
  return files;
}

/** The same resources as a function gets them. */
export function resourceListOf(files: Files): string {
  const documents = Object.values(files).flatMap((text) => String(text).split('---\n'));
  const items = documents.map((text) => `- ${text.trimEnd().replaceAll('\n', '\n  ')}\n`);
  return `apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n${items.join('')}`;
}

/** A JSON ResourceList of almost 32 MiB, in text that takes two bytes a character, and with a list of almost 500,000 tokens. */
export function largestResourceList(): string {
  const item = (name: string, data: unknown) => ({
    apiVersion: 'example.com/v1',
    kind: 'Data',
    metadata: { name },
    data,
  });
  const texts = Array.from({ length: 31 }, (_, index) => item(`text-${index}`, `€${'a'.repeat(1 << 20)}`));
  const items = [parse(SYNC), ...texts, item('numbers', Array(249_000).fill(1))];
  return JSON.stringify({ apiVersion: 'config.kubernetes.io/v1', kind: 'ResourceList', items });
}
