import pytest
import yaml
from ansible.parsing.dataloader import DataLoader

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.variables import Variables
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import VARIABLES, Settings, read_settings
from tests.lab.state import CHECKOUT

OPTIONS = [
    option
    for path in sorted(CHECKOUT.glob("roles/*/meta/argument_specs.yml"))
    for option in yaml.safe_load(path.read_text())["argument_specs"].get("main", {}).get("options", {}).items()
]


def read(**variables):
    settings, refused = read_settings(Variables(DataLoader(), variables))
    assert refused == []
    return settings


def test_values_work_as_people_type_them():
    settings = read(scaleguard_strict="yes", scaleguard_probe_timeout=90, scaleguard_skip="token.l*, version.skew")
    assert (settings.strict, settings.probe_timeout) == (True, 90)
    assert settings.skip == {"token.lifetime", "token.login", "version.skew"}
    assert read(scaleguard_skip="['version.skew']") == read(scaleguard_skip=["version.skew"])


@pytest.mark.parametrize(
    ("variables", "error"),
    [
        ({"scaleguard_report_directory": "x"}, "did you mean scaleguard_report_dir?"),
        ({"scaleguard_skip": ["artifact.files"]}, "did you mean artifact.file?"),
        ({"scaleguard_warn_only": "tokens.*"}, "did you mean token.*?"),
        ({"scaleguard_strict": "maybe"}, "expected true or false"),
        ({"scaleguard_on_failure": "drop"}, "expected stop or drop_hosts"),
        ({"scaleguard_kubeconfig": "users:\n- user: {token: PLANTED}"}, "scaleguard_kubeconfig holds text; expected"),
        ({"scaleguard_context": "prod"}, "without scaleguard_kubeconfig"),
    ],
)
def test_a_mistake_is_named_and_then_nothing_is_created(variables, error):
    creating = {"scaleguard_canary_token": True, "scaleguard_smoke_image": "busybox", "scaleguard_probe_timeout": 3}
    settings, (refusal,) = read_settings(Variables(DataLoader(), variables | creating))
    assert error in refusal
    assert (settings.probe_timeout, settings.canary_token, settings.smoke_image) == (3, False, "")


def test_the_roles_document_every_variable_with_its_true_default():
    assert {name for name, _spec in OPTIONS} | {"scaleguard_files", "scaleguard_images"} == set(VARIABLES)
    assert [name for name, spec in OPTIONS if read(**{name: spec.get("default")}) != Settings()] == []
