/** Plain manifests for the harness's own tests. */
export const object = (apiVersion, kind, name, rest = {}, argo = {}) => ({
  apiVersion,
  kind,
  metadata: {
    name,
    annotations: Object.fromEntries(
      Object.entries(argo).map(([key, value]) => [`argocd.argoproj.io/${key}`, `${value}`]),
    ),
  },
  ...rest,
});

export const configMap = (name, data = {}, argo = {}) => object('v1', 'ConfigMap', name, { data }, argo);

export const shell = (script, rest = {}) => ({ name: 'main', image: 'shell', command: ['sh', '-c', script], ...rest });

export const jobSpec = (container, pod = {}) => ({
  backoffLimit: 0,
  template: { spec: { restartPolicy: 'Never', containers: [container], ...pod } },
});

export const job = (name, script, argo = {}) => object('batch/v1', 'Job', name, { spec: jobSpec(shell(script)) }, argo);

export function deployment(name, container, argo = {}) {
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', ...container }] } };
  return object('apps/v1', 'Deployment', name, { spec: { selector: { matchLabels: { app: name } }, template } }, argo);
}
