// Makes the code caches for the Node that runs it. A cache holds only what has run, so this renders a sample first.
const { mkdtempSync, renameSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { chunks, load } = require('./temporal-gitops.cjs');

const SAMPLE = `apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata: {name: sample, namespace: sample}
spec:
  image: example.com/temporal-gitops:1 # a comment
  connections:
    default: {hostPort: "127.0.0.1:1"}
  defaults: {temporalNamespace: sample, sunset: {deleteDelay: 1h, keep: 1}}
  workers:
    elsewhere: {external: true, buildId: v1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  annotations: {temporal-gitops.dev/worker: worker}
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      serviceAccountName: worker
      containers:
      - name: worker
        image: "example.com/worker:1"
        envFrom: [{configMapRef: {name: worker}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: worker
data: {QUEUE: sample}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: worker
`;

const dir = mkdtempSync(join(tmpdir(), 'temporal-gitops-'));
writeFileSync(join(dir, 'sample.yaml'), SAMPLE);
process.argv.splice(2, Number.POSITIVE_INFINITY, 'render', '--offline', dir);
process.stdout.write = () => true;
load('./cli.chunk.cjs');
load('./temporal.chunk.cjs')['@temporalio/client']();

process.on('exit', () => {
  rmSync(dir, { recursive: true });
  for (const { script, stamp, cache } of chunks.values()) {
    writeFileSync(`${cache}.${process.pid}`, Buffer.concat([stamp, script.createCachedData()]));
    renameSync(`${cache}.${process.pid}`, cache);
  }
});
