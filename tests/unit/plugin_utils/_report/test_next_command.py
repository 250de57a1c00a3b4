from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.next_command import post_scale_command

START = "ansible-playbook scaleguard.kube.post_scale"


def test_it_reaches_the_same_hosts():
    options = {"inventory": ("a", "my hosts"), "become": True, "remote_user": "me", "subset": "new:!old"}
    assert post_scale_command(options.get) == f"{START} --become -i a -i 'my hosts' --user me --limit 'new:!old'"


def test_it_repeats_no_variable_that_may_be_a_secret():
    given = ("@site.yml", "scaleguard_strict=true", "scaleguard_strict=true ansible_password=x", '{"a": "x"}')
    expected = f"{START} -e @site.yml -e scaleguard_strict=true  # and your other -e options"
    assert post_scale_command({"extra_vars": given}.get) == expected


def test_it_logs_in_the_same_way():
    options = {"connection": "local", "connection_password_file": "c", "become_method": "su", "become_user": "admin"}
    options |= {"become_password_file": "b", "ssh_common_args": "-J jump"}
    assert post_scale_command(options.get) == (
        f"{START} -c local --connection-password-file c --become-method su --become-user admin"
        " --become-password-file b  # and your SSH arguments"
    )


def test_it_leaves_out_what_ansible_filled_in():
    assert post_scale_command({"connection": "ssh", "become_method": "sudo"}.get) == START


def test_it_tries_pods_on_the_new_hosts_as_scale_would_have():
    pods = "-e scaleguard_smoke_image=auto"
    assert post_scale_command({}.get, ["a", "b"], tries_pods=True) == f"{START} --limit a,b {pods}"
    assert post_scale_command({"subset": "gpu"}.get, ["a"], tries_pods=True) == f"{START} --limit gpu {pods}"
