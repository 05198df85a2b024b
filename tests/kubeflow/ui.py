"""The clicks that a user makes in Kubeflow's UI."""

import os
import re
import uuid

from tests.kubeflow.deployment import ACCOUNT, Run


def go_to(page, route):
    page.goto(f"{os.environ['KF_PIPELINES_ENDPOINT'].rstrip('/')}/#/{route}")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def upload_and_start(page, package, fields):
    name = f"roadseg-{uuid.uuid4().hex[:6]}"
    go_to(page, "pipeline_versions/new")
    page.get_by_role("radio", name="Upload a file").check()
    page.locator("input[type=file]").set_input_files(package)
    page.get_by_role("textbox", name="Pipeline Name").fill(name)
    button(page, "Create").click()

    page.get_by_role("button", name="Create run").click()
    for field, value in fields.items():
        page.get_by_role("textbox", name=re.compile(f"^{field} - ")).fill(value)
    page.get_by_role("textbox", name="Service Account").fill(ACCOUNT)
    button(page, "Start").click()
    page.wait_for_url(re.compile("runs/details/"))
    return Run(page.url.partition("runs/details/")[2].partition("?")[0])


def show_artifact(page, name):
    """In the graph of the run that is open. Its node may lie outside the view."""
    # A node that is clicked before the steps' states have loaded shows nothing.
    nodes = page.locator(".react-flow__node")
    nodes.filter(has_text="assemble").get_by_test_id("CheckCircleIcon").wait_for(state="attached")
    nodes.get_by_text(name, exact=True).dispatch_event("click")
    button(page, "Visualization").click()


def retry_in_ui(page, run_id):
    go_to(page, f"runs/details/{run_id}")
    page.get_by_role("button", name="Retry").click()
    with page.expect_response(re.compile(":retry")) as reply:
        button(page.get_by_role("dialog"), "Retry").click()
    assert reply.value.ok, reply.value.text()
