"""What the mirror lacks, by the addresses that the stand-in kubespray has by default."""

from tests.lab.artifacts.scripted import Answer
from tests.lab.loopback.process import reserved_port


def lists(site):
    return {path.name: path.read_text() for path in site.directory.glob("reports/*.list")}


def test_the_lists_have_upstreams_addresses_and_do_not_outlive_their_run(site):
    site.variables |= {"image_arch": "amd64"}
    site.workers["worker7"] |= {"image_arch": "arm64"}
    usual = dict(site.variables)
    site.variables |= {
        "runc_download_url": site.mirror.url.replace("//", "//me:planted@") + "/runc.{{ image_arch }}?sig=planted",
        "scaleguard_files": ["{{ github_url }}/site/tool", f"{site.mirror.url}/only/here"],
        "scaleguard_images": [f"{site.registry.address}/site/agent:1"],
    }
    site.lose_file("kubelet")
    site.lose_image("kube-proxy")
    site.registry.script = lambda request: Answer(403) if "/nginx/" in request.path else site.shelf(request)

    run, _report = site.pre_scale()

    assert lists(site) == {
        "missing-files.list": (
            "https://files.example/release/v1.34.3/bin/linux/amd64/kubelet\n"
            "https://files.example/release/v1.34.3/bin/linux/arm64/kubelet\n"
            "https://releases.example/runc/v1.4.1/runc-linux-amd64\n"
            "https://releases.example/runc/v1.4.1/runc-linux-arm64\n"
            "https://releases.example/site/tool\n"
        ),
        "missing-images.list": (
            "hub.registry.example/library/nginx:1.28.2-alpine\nk8s.registry.example/kube-proxy:v1.34.3\n"
        ),
    }, run.output

    site.variables, site.registry.script = usual, site.shelf
    site.stock()
    with reserved_port() as closed:  # an image behind a registry mirror, and a file server that is down
        mirror = {"host": site.registry.url, "capabilities": ["pull", "resolve"]}
        behind = {"prefix": "far.test", "server": f"http://127.0.0.1:{closed}", "mirrors": [mirror]}
        site.variables |= {
            "containerd_registries_mirrors": [*usual["containerd_registries_mirrors"], behind],
            "scaleguard_images": ["far.test/site/agent:2"],
            "dl_k8s_io_url": f"http://127.0.0.1:{closed}",
        }
        site.pre_scale("--limit=worker6")
    assert lists(site) == {"missing-images.list": "far.test/site/agent:2\n"}

    refused = site.run("scaleguard.kube.pre_scale", "--skip-tags=always", "-e", "scaleguard_report_dir=reports")
    assert (refused.exit_code != 0, lists(site)) == (True, {})
