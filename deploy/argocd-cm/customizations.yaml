# Written by `npm run generate`, from scripts/generate/argocd.ts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  temporal-gitops: |
    ConfigMap:
      health.lua: |
        local annotations = obj.metadata.annotations or {}
        local expires = tonumber(annotations["temporal-gitops.dev/health-expires"] or "")
        if annotations["temporal-gitops.dev/health"] == "Healthy" and expires ~= nil and require("os").time() > expires then
          return {status = "Progressing", message = "No Job has reported for three sweeps. Check that the CronJob runs."}
        end
        if annotations["temporal-gitops.dev/health"] ~= nil then
          return {status = annotations["temporal-gitops.dev/health"], message = annotations["temporal-gitops.dev/health-message"]}
        end
        return {status = "Healthy"}
    autoscaling/HorizontalPodAutoscaler:
      health.lua.useOpenLibs: true
      health.lua: |
        local annotations = obj.metadata.annotations or {}
        local isPerVersion = annotations["temporal-gitops.dev/source"] ~= nil
        local conditions = (obj.status or {}).conditions or {}
        -- autoscaling/v1 has its conditions in an annotation.
        local text = annotations["autoscaling.alpha.kubernetes.io/conditions"] or ""
        for kind, status, reason in string.gmatch(text, '"type":"(%w+)","status":"(%w+)".-"reason":"(%w+)"') do
          table.insert(conditions, {type = kind, status = status, reason = reason, message = reason})
        end
        local broken = {FailedGetScale = true, FailedUpdateScale = true, InvalidSelector = true}
        local unmeasured = {FailedComputeMetricsReplicas = true}
        for _, source in ipairs({"Resource", "Object", "Pods", "External"}) do unmeasured["FailedGet" .. source .. "Metric"] = true end
        local health = {status = isPerVersion and "Healthy" or "Progressing", message = "Waiting to autoscale"}
        for _, condition in ipairs(conditions) do
          local isUnmeasured = unmeasured[condition.reason or ""]
          if broken[condition.reason or ""] or (isUnmeasured and not isPerVersion) then
            return {status = "Degraded", message = condition.message}
          end
          if isUnmeasured or (condition.status == "True" and (condition.type == "AbleToScale" or condition.type == "ScalingLimited")) then
            health = {status = "Healthy", message = condition.message}
          end
        end
        return health
    keda.sh/ScaledObject:
      health.lua.useOpenLibs: true
      health.lua: |
        local annotations = obj.metadata.annotations or {}
        local isPerVersion = annotations["temporal-gitops.dev/source"] ~= nil
        local conditions = (obj.status or {}).conditions or {}
        local byType = {}
        for _, condition in ipairs(conditions) do byType[condition.type .. "=" .. condition.status] = condition end
        local failure, ready, paused = byType["Ready=False"] or byType["Fallback=True"], byType["Ready=True"], byType["Paused=True"]
        local message = (failure or paused or ready or {}).message
        if isPerVersion then
          -- KEDA fails until Temporal knows the version, and does not tell that from a mistake. So it is given ten minutes.
          local created = {isdst = false}
          local parts = {string.match(obj.metadata.creationTimestamp, "(%d+)%-(%d+)%-(%d+)T(%d+):(%d+):(%d+)")}
          for index, name in ipairs({"year", "month", "day", "hour", "min", "sec"}) do created[name] = tonumber(parts[index], 10) end
          local isNew = os.time(os.date("!*t")) - os.time(created) < 600
          -- It is paused while Git asks for no pods. A sync would wait for that for ever.
          if isNew or paused then return {status = "Healthy", message = message} end
        end
        local status = failure and "Degraded" or ready and (paused and "Suspended" or "Healthy") or "Progressing"
        return {status = status, message = message}
    batch/CronJob:
      actions: |
        mergeBuiltinActions: true
        discovery.lua: |
          local actions = {}
          if (obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep" then
            actions["temporal-promote"] = {displayName = "Promote the rollout", iconClass = "fa fa-fw fa-forward-step", params = {{name = "worker"}, {name = "build"}, {name = "from"}}}
            actions["temporal-promote-full"] = {displayName = "Promote it fully", iconClass = "fa fa-fw fa-forward-fast", params = {{name = "worker"}, {name = "build"}}}
            actions["temporal-pause"] = {displayName = "Pause the rollout", iconClass = "fa fa-fw fa-pause", params = {{name = "worker"}, {name = "build"}}}
            actions["temporal-resume"] = {displayName = "Resume the rollout", iconClass = "fa fa-fw fa-play", params = {{name = "worker"}, {name = "build"}}}
            actions["temporal-abort"] = {displayName = "Abort the rollout", iconClass = "fa fa-fw fa-stop", params = {{name = "worker"}, {name = "build"}}}
            actions["temporal-rollback"] = {displayName = "Roll back and hold", iconClass = "fa fa-fw fa-backward", params = {{name = "worker"}, {name = "to"}}}
            actions["temporal-release"] = {displayName = "Release the hold", iconClass = "fa fa-fw fa-lock-open", params = {{name = "worker"}}}
            actions["temporal-release-force"] = {displayName = "Release it without a fix", iconClass = "fa fa-fw fa-lock-open", params = {{name = "worker"}}}
          end
          return actions
        definitions:
          - name: temporal-promote
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "promote"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"promote"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              if (actionParams.build or "") ~= "" then table.insert(args, "--build=" .. asText("build", actionParams.build)) end
              if (actionParams.from or "") ~= "" then table.insert(args, "--from=" .. asText("from", actionParams.from)) end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-promote-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-promote-full
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "promote"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"promote", "--full"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              if (actionParams.build or "") ~= "" then table.insert(args, "--build=" .. asText("build", actionParams.build)) end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-promote-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-pause
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "pause"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"pause"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              if (actionParams.build or "") ~= "" then table.insert(args, "--build=" .. asText("build", actionParams.build)) end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-pause-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-resume
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "resume"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"resume"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              if (actionParams.build or "") ~= "" then table.insert(args, "--build=" .. asText("build", actionParams.build)) end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-resume-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-abort
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "abort"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"abort"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              if (actionParams.build or "") ~= "" then table.insert(args, "--build=" .. asText("build", actionParams.build)) end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-abort-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-rollback
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "rollback"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"rollback"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              if (actionParams.to or "") ~= "" then table.insert(args, "--to=" .. asText("to", actionParams.to)) end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-rollback-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-release
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "release"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"release"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-release-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
          - name: temporal-release-force
            action.lua: |
              assert((obj.metadata.annotations or {})["temporal-gitops.dev/emitted"] == "sweep", "This is not a sweep of temporal-gitops.")
              -- Argo CD would turn an empty map into a list, which Kubernetes refuses.
              local function withoutEmpty(value)
                if type(value) ~= "table" then return value end
                local copy = {}
                for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
                return next(copy) and copy or nil
              end
              local spec = withoutEmpty(obj.spec.jobTemplate.spec)
              local pod, container = spec.template, nil
              for _, each in ipairs(pod.spec.containers) do
                if each.name == "temporal-gitops" then container = each end
              end
              pod.metadata.annotations = pod.metadata.annotations or {}
              pod.metadata.labels["app.kubernetes.io/component"] = "release"
              -- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
              local function asText(name, text)
                local key, variable = "temporal-gitops.dev/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
                pod.metadata.annotations[key] = text
                table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
                return "$(" .. variable .. ")"
              end
              local args = {"release", "--force"}
              for index, arg in ipairs(container.args) do
                if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
              end
              table.insert(args, "--")
              table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
              container.args = args
              table.insert(container.env, {name = "USER", value = "argocd"})
              spec.ttlSecondsAfterFinished = 86400
              local metadata = {
                generateName = obj.metadata.name .. "-release-",
                namespace = obj.metadata.namespace,
                labels = obj.spec.jobTemplate.metadata.labels,
                ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
              }
              return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
