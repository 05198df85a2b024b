# The training pipeline for Argo Workflows without Kubeflow. tests/k8s holds it to the Kubeflow one.
# Users' values reach a command only as whole arguments or quoted variables, never as shell text.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: roadseg
spec:
  entrypoint: pipeline
  serviceAccountName: roadseg
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    seccompProfile: {type: RuntimeDefault}
  arguments:
    # docs/pipeline.md describes these. `make images` writes the first two to build/images.yaml.
    parameters:
      - {name: image, value: "roadseg:latest"}
      - {name: gpu_image, value: "roadseg-cuda:latest"}
      - {name: data, value: ""}
      - {name: labels, value: ""}
      - {name: classes, value: ""}
      - {name: additional, value: ""}
      - {name: test, value: ""}
      - {name: out, value: ""}
      - {name: preset, value: default}
      - {name: config, value: ""}
      - {name: members, value: ""}
      - {name: loss, value: ""}
      - {name: threshold, value: ""}
      - {name: settings, value: "[]"}
      - {name: gpu_type, value: ""}
      - {name: gpu_count, value: ""}
      - {name: spot, value: "false"}
      # On Kubeflow, these are options of `roadseg compile`.
      - {name: cpus, value: ""}
      - {name: memory, value: ""}
      - {name: step_cpus, value: "1"}
      - {name: step_memory, value: 4Gi}
  # For every step. Only a patch can take resources from parameters.
  podSpecPatch: |
    containers:
      - name: main
        resources:
          requests: {cpu: "{{workflow.parameters.step_cpus}}", memory: "{{workflow.parameters.step_memory}}"}
        env:
          - name: AWS_ACCESS_KEY_ID
            valueFrom: {secretKeyRef: {name: roadseg, key: AWS_ACCESS_KEY_ID, optional: true} }
          - name: AWS_SECRET_ACCESS_KEY
            valueFrom: {secretKeyRef: {name: roadseg, key: AWS_SECRET_ACCESS_KEY, optional: true} }
          - name: AWS_SESSION_TOKEN
            valueFrom: {secretKeyRef: {name: roadseg, key: AWS_SESSION_TOKEN, optional: true} }
          - name: AWS_ENDPOINT_URL
            valueFrom: {secretKeyRef: {name: roadseg, key: AWS_ENDPOINT_URL, optional: true} }
          - name: AWS_DEFAULT_REGION
            valueFrom: {secretKeyRef: {name: roadseg, key: AWS_DEFAULT_REGION, optional: true} }
          - name: MINIO_ENDPOINT_URL
            valueFrom: {secretKeyRef: {name: roadseg, key: MINIO_ENDPOINT_URL, optional: true} }
          - name: STORAGE_EMULATOR_HOST
            valueFrom: {secretKeyRef: {name: roadseg, key: STORAGE_EMULATOR_HOST, optional: true} }
          - name: MINIO_ACCESS_KEY
            valueFrom: {secretKeyRef: {name: mlpipeline-minio-artifact, key: accesskey, optional: true} }
          - name: MINIO_SECRET_KEY
            valueFrom: {secretKeyRef: {name: mlpipeline-minio-artifact, key: secretkey, optional: true} }

  templates:
    # Steps, not a DAG: under Kubeflow's controller settings, `argo retry` never resumes a DAG's omitted tasks.
    - name: pipeline
      steps:
        - - name: fingerprint
            template: fingerprint
        - - name: check-images
            template: stage
            arguments:
              parameters:
                - &settings {name: settings, value: "{{steps.fingerprint.outputs.parameters.settings}}"}
                - name: command
                  value: check-images ${TEST:+--images "$TEST"} --out "$steps/images"
        - - name: fetch
            template: stage
            arguments:
              parameters:
                - *settings
                - name: pod
                  value: '{"containers": [{"name": "main", "envFrom": [{"secretRef": {"name": "roadseg", "optional": true} }]}]}'
                - name: command
                  value: >-
                    fetch ${DATA:+--data "$DATA"} ${LABELS:+--labels "$LABELS"}
                    ${ADDITIONAL:+--additional "$ADDITIONAL"} --cache "$work/fetched" --out "$steps/dataset"
        - - name: augment
            template: stage
            arguments:
              parameters:
                - *settings
                - name: command
                  value: augment --dataset "$steps/dataset" --out "$steps/shards"
        - - name: members
            template: member
            withSequence: {count: "{{steps.fingerprint.outputs.parameters.member_count}}"}
            arguments:
              parameters:
                - *settings
                - {name: member, value: "{{item}}"}
                - {name: pod, value: "{{steps.fingerprint.outputs.parameters.gpu_pod}}"}
        - - name: ensemble
            template: stage
            arguments:
              parameters:
                - *settings
                - &count {name: member_count, value: "{{steps.fingerprint.outputs.parameters.member_count}}"}
                - name: command
                  value: ensemble "${predictions[@]}" --dataset "$steps/dataset" --out "$steps/mean"
        - - name: report
            template: stage
            arguments:
              parameters:
                - *settings
                - *count
                - name: command
                  value: >-
                    report --dataset "$steps/dataset" --images "$steps/images" "${models[@]}"
                    "${predictions[@]}" --ensemble "$steps/mean" --out "$steps/report"
        - - name: assemble
            template: stage
            arguments:
              parameters:
                - *settings
                - *count
                - name: command
                  value: >-
                    assemble --report "$steps/report" "${models[@]}" "${predictions[@]}"
                    --ensemble "$steps/mean" --out "$OUT"

    - name: member
      inputs:
        parameters: [{name: settings}, {name: member}, {name: pod}]
      steps:
        - - name: train
            template: stage
            arguments:
              parameters:
                - &member-settings {name: settings, value: "{{inputs.parameters.settings}}"}
                - &member {name: member, value: "{{inputs.parameters.member}}"}
                - &gpu-pod {name: pod, value: "{{inputs.parameters.pod}}"}
                - &gpu-image {name: image, value: "{{workflow.parameters.gpu_image}}"}
                - name: command
                  value: >-
                    train --shards "$steps/shards" --member "$MEMBER" --checkpoints "$work/checkpoints"
                    --out "$steps/models/$MEMBER"
        - - name: predict
            template: stage
            arguments:
              parameters:
                - *member-settings
                - *member
                - *gpu-pod
                - *gpu-image
                - name: command
                  value: >-
                    predict --model "$steps/models/$MEMBER" --images "$steps/images"
                    --dataset "$steps/dataset" --out "$steps/predictions/$MEMBER"

    - name: fingerprint
      retryStrategy: &retries
        limit: "5"
        retryPolicy: Always
        # Status 2 is bad input, which no retry mends. Argo sits out the pause before it looks at that.
        expression: lastRetry.exitCode != "2"
        backoff: {duration: 5s, factor: 3}
      container:
        image: "{{workflow.parameters.image}}"
        workingDir: /tmp
        securityContext: &unprivileged
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        command: [python, -m, roadseg_pipelines.argo, plan]
        args: ["{{workflow.parameters.json}}"]
      outputs:
        parameters:
          - {name: settings, valueFrom: {path: /tmp/plan/settings}}
          - {name: member_count, valueFrom: {path: /tmp/plan/member_count}}
          - {name: gpu_pod, valueFrom: {path: /tmp/plan/gpu_pod}}

    - name: stage
      inputs:
        parameters:
          - {name: command}
          - {name: settings}
          - {name: image, value: "{{workflow.parameters.image}}"}
          - {name: pod, value: "{}"}
          - {name: member, value: "0"}
          - {name: member_count, value: "0"}
      retryStrategy: *retries
      podSpecPatch: "{{inputs.parameters.pod}}"
      container:
        image: "{{inputs.parameters.image}}"
        workingDir: /tmp
        securityContext: *unprivileged
        env:
          - {name: DATA, value: "{{workflow.parameters.data}}"}
          - {name: LABELS, value: "{{workflow.parameters.labels}}"}
          - {name: ADDITIONAL, value: "{{workflow.parameters.additional}}"}
          - {name: TEST, value: "{{workflow.parameters.test}}"}
          - {name: OUT, value: "{{workflow.parameters.out}}"}
          - {name: WORKFLOW, value: "{{workflow.uid}}"}
          - {name: SETTINGS, value: "{{inputs.parameters.settings}}"}
          - {name: MEMBER, value: "{{inputs.parameters.member}}"}
          - {name: MEMBER_COUNT, value: "{{inputs.parameters.member_count}}"}
        command: [bash, -euc]
        args:
          - |
            work=${OUT%/}/.work
            steps=$work/argo/$WORKFLOW
            for ((n = 0; n < MEMBER_COUNT; n++)); do
              models+=(--model "$steps/models/$n")
              predictions+=(--predictions "$steps/predictions/$n")
            done
            printf %s "$SETTINGS" > settings.json
            exec roadseg {{inputs.parameters.command}} --config settings.json
