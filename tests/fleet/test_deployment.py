import ipaddress
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tanksim.server import cli
from tanksim.server.service import FLUSH_SECONDS

DEPLOY = Path(__file__).parents[2] / "deploy"


def compose():
    text = (DEPLOY / "compose.yaml").read_text()
    game = yaml.safe_load(re.sub(r"\$\{.*?\}", "given", text))["services"]["game"]
    return game["environment"], int(game["stop_grace_period"].removesuffix("s"))


def kubernetes():
    *_, pods = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text().replace("$(POD)", "a-0"))
    pod = pods["spec"]["template"]["spec"]
    variables = {v["name"]: v["value"] for v in pod["containers"][0]["env"] if "value" in v}
    return variables, pod["terminationGracePeriodSeconds"]


@pytest.mark.parametrize("deployment", [compose, kubernetes])
def test_a_deployment_gives_real_settings_and_time_to_drain(deployment, monkeypatch):
    variables, grace_seconds = deployment()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    options = cli.serve.make_context("serve", []).params
    settings = cli.gather_settings(options.pop("config"), options)
    named = {name.removeprefix("TANKSIM_").lower() for name in variables if "TANKSIM_" in name}
    assert named <= settings.given().keys()
    assert settings.drain_seconds + FLUSH_SECONDS < grace_seconds


def test_the_manifest_fits_the_schema_of_kubernetes():
    validate = Path(sys.executable).with_name("kubernetes-validate")
    done = subprocess.run([validate, "--strict", DEPLOY / "kubernetes.yaml"], capture_output=True)
    assert (done.returncode, done.stdout.count(b"passed")) == (0, 3), done.stdout


def test_kubernetes_keeps_newcomers_from_a_pod_that_is_not_ready_but_not_its_players():
    *services, pods = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    specs = {service["metadata"]["name"]: service["spec"] for service in services}
    by_name = specs.pop(pods["spec"]["serviceName"])
    (for_newcomers,) = specs.values()
    assert (by_name["clusterIP"], by_name["publishNotReadyAddresses"]) == ("None", True)
    assert not for_newcomers.get("publishNotReadyAddresses")
    assert for_newcomers["selector"] == pods["spec"]["template"]["metadata"]["labels"]


def test_the_proxy_of_compose_has_an_address_in_each_family():
    network = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["networks"]["default"]
    versions = [ipaddress.ip_network(each["subnet"]).version for each in network["ipam"]["config"]]
    assert (network["enable_ipv6"], versions) == (True, [4, 6])
