# One image for the KRM functions, the Argo CD sidecar and extension, and the Jobs. It takes the bundle from dist/:
#   npm ci && docker build -t temporal-gitops .

# Any image with Node 20.19 or later, a shell, tar, gzip, grep and coreutils.
ARG BASE_IMAGE=docker.io/library/node:22-bookworm-slim

FROM ${BASE_IMAGE} AS tools
ARG TARGETARCH
ARG KUSTOMIZE_VERSION=v5.8.1
ARG KUSTOMIZE_URL=https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/${KUSTOMIZE_VERSION}
ARG KUSTOMIZE=kustomize_${KUSTOMIZE_VERSION}_linux_${TARGETARCH}.tar.gz
ARG HELM_VERSION=v4.2.0
ARG HELM_URL=https://get.helm.sh
ARG HELM=helm-${HELM_VERSION}-linux-${TARGETARCH}.tar.gz
USER 0
WORKDIR /download
ADD ${KUSTOMIZE_URL}/${KUSTOMIZE} ${KUSTOMIZE_URL}/checksums.txt ${HELM_URL}/${HELM} ${HELM_URL}/${HELM}.sha256sum ./
RUN grep -F "${KUSTOMIZE}" checksums.txt | sha256sum -c - \
 && sha256sum -c "${HELM}.sha256sum" \
 && mkdir /out \
 && tar -xozf "${KUSTOMIZE}" -C /out kustomize \
 && tar -xozf "${HELM}" -C /out --strip-components 1 "linux-${TARGETARCH}/helm" \
 && ln -s /opt/temporal-gitops/temporal-gitops.cjs /out/temporal-gitops

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title=temporal-gitops org.opencontainers.image.licenses=Apache-2.0
# For remote bases and chart dependencies. A base image without apt must bring its own.
USER 0
RUN if command -v apt-get && ! command -v git; then \
      apt-get update && apt-get install -y --no-install-recommends git ca-certificates && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --chmod=755 dist/*.cjs dist/extension-*.js dist/NOTICES.txt dist/temporal-gitops.cdx.json LICENSE /opt/temporal-gitops/
COPY --from=tools /out/ /usr/local/bin/
# Argo CD runs its sidecars as 999. A number, so that Kubernetes can check runAsNonRoot.
USER 999:999
ENV HOME=/tmp
# No CMD: kpt gives no arguments, and the binary then runs as a KRM function on its standard input.
ENTRYPOINT ["temporal-gitops"]
