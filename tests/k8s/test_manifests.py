"""The manifests, before the tools that judge them on a cluster. `make test-cluster` runs these."""

import json
import subprocess

import pytest
import yaml
from tests.k8s.api_server import running_api_server
from tests.k8s.workflow import PATH, SPEC, TEMPLATES

from roadseg_pipelines import argo

pytest_plugins = ["tests.servers.gcs"]
pytestmark = pytest.mark.slow

K8S = PATH.parents[1]
APPLY = ("apply", "--filename=-")


def built(name):
    text = subprocess.check_output(["kustomize", "build", K8S / name], text=True)
    return text.replace("PROJECT_ID", "my-project").replace("BUCKET_NAME", "my-bucket")


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with running_api_server(tmp_path_factory.mktemp("cluster")) as kubectl:
        kubectl("create", "namespace", "kubeflow")
        kubectl("label", "namespace", "kubeflow", "pod-security.kubernetes.io/enforce=restricted")
        kubectl(*APPLY, text=built("base"))
        yield kubectl


def test_the_overlay_sets_the_identity_and_the_pipeline_root(kubectl):
    stock = {"defaultPipelineRoot": ""}
    launcher = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kfp-launcher"}, "data": stock}
    kubectl("apply", "--filename=-", text=json.dumps(launcher))
    kubectl(*APPLY, text=built("gke"))

    found = kubectl("get", "serviceaccount/roadseg", "configmap/kfp-launcher", "--output=json")
    account, launcher = json.loads(found.stdout)["items"]
    identity = account["metadata"]["annotations"]["iam.gke.io/gcp-service-account"]
    assert identity == "roadseg@my-project.iam.gserviceaccount.com"
    assert launcher["data"] == {"defaultPipelineRoot": "gs://my-bucket/pipeline-root"}


def test_the_account_can_be_put_in_a_profile_s_namespace(kubectl):
    kubectl("create", "namespace", "team")
    kubectl(*APPLY, "--namespace=team", text=built("base"))
    as_step = ("--namespace=team", "--as=system:serviceaccount:team:roadseg")
    assert kubectl("auth", "can-i", "get", "configmaps/kfp-launcher", *as_step).stdout.strip() == "yes"


def test_the_secret_template_is_accepted(kubectl):
    kubectl("create", "--dry-run=server", "--filename", K8S / "base/secret.template.yaml")


def test_a_mistyped_field_is_refused(kubectl):
    refusal = kubectl(*APPLY, text=built("base").replace("resourceNames", "resourceName"), check=False)
    assert "resourceName" in refusal.stderr


@pytest.mark.parametrize(
    ("action", "allowed"),
    [
        ("get configmaps/kfp-launcher", True),
        ("create workflowtaskresults.argoproj.io", True),
        ("patch workflowtaskresults.argoproj.io", True),
        ("get secrets/mlpipeline-minio-artifact", True),
        ("get configmaps/other", False),
        ("update configmaps/kfp-launcher", False),
        ("get secrets/roadseg", False),
        ("create pods", False),
    ],
)
def test_the_account_may_do_only_what_steps_need(kubectl, action, allowed):
    # Asked directly: `kubectl auth can-i` cannot name the group of a resource that is not installed.
    verb, target = action.split()
    kind, _, name = target.partition("/")
    resource, _, group = kind.partition(".")
    attributes = {"namespace": "kubeflow", "verb": verb, "group": group, "resource": resource, "name": name}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {"user": "system:serviceaccount:kubeflow:roadseg", "resourceAttributes": attributes},
    }
    reply = kubectl("create", "--filename=-", "--output=json", text=json.dumps(review))
    assert json.loads(reply.stdout)["status"]["allowed"] == allowed


def test_the_templates_pods_and_patches_pass_the_restricted_standard(kubectl, gcs, tmp_path):
    """`argo lint` sees neither: the controller applies the patches as it makes each pod."""
    area = '["area.cities=boston"]'
    nodes = {"gpu_type": "nvidia-l4", "gpu_count": "1", "spot": "true"}
    argo.plan(tmp_path, {"out": f"{gcs.root}/run", "settings": area, **nodes})
    fetch = next(task for (task,) in TEMPLATES["pipeline"]["steps"] if task["name"] == "fetch")
    [secret] = [given["value"] for given in fetch["arguments"]["parameters"] if given["name"] == "pod"]

    def admitted(template, patch):
        spec = {key: SPEC[key] for key in ("serviceAccountName", "securityContext")}
        spec["containers"] = [TEMPLATES[template]["container"] | {"name": "main"}]
        pod = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "step"}, "spec": spec})
        patch = f'--patch={{"spec": {patch}}}'
        patched = kubectl("patch", "--local", "--filename=-", patch, "--output=json", text=pod).stdout
        reply = kubectl("create", "--dry-run=server", "--filename=-", "--output=yaml", text=patched)
        return yaml.safe_load(reply.stdout)["spec"]["containers"][0]

    assert admitted("fingerprint", "{}")["command"][0] == "python"
    assert admitted("stage", secret)["envFrom"] == [{"secretRef": {"name": "roadseg", "optional": True}}]
    requests = admitted("stage", (tmp_path / "gpu_pod").read_text())["resources"]["requests"]
    assert requests == {"cpu": "3", "memory": "11Gi", "nvidia.com/gpu": "1"}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("", ""), ("template: member", "template: absent"), ("parameters.gpu_pod", "parameters.absent")],
)
def test_argo_lint_passes_the_template_and_no_broken_copy(tmp_path, right, wrong):
    (tmp_path / "template.yaml").write_text(PATH.read_text().replace(right, wrong))
    result = subprocess.run(["argo", "lint", "--offline", "--strict", tmp_path / "template.yaml"])
    assert (result.returncode == 0) == (right == wrong)
