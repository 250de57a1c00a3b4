---
security_fixes:
  - A kubeconfig's token, keys and passwords, and the output of its exec plugin, no longer reach the console, the log or
    the reports. They could where the token ended in a newline, where an entry had no name, or where the plugin failed.
  - More secrets in URLs are hidden. These are a query's values after an ``@``, a user name that is a token, a login
    with an unescaped ``/``, and values in a fragment or a path parameter.
  - A module that meets an unexpected error says where it arose, and does not show its text.
minor_changes:
  - post_scale - without ``scaleguard_smoke_image``, ``node.smoke`` is ``skip`` also where an old pod runs on the node,
    and the summary says that pods were not tried. It passed before.
bugfixes:
  - A kubeconfig's ``token`` and ``tokenFile`` are trimmed, and the login of its ``proxy-url`` is sent to the proxy.
  - An exec plugin that is missing, fails or hangs is ``bad_kubeconfig``, with its name and exit code. The run went on
    without a login before, and advised more rights.
  - A host or node whose name has the form of a bootstrap token, such as ``worker.internalcluster1``, is recognised and
    shown by its whole name.
  - The cluster can be read through a control-plane host whose ``TMPDIR`` is too long for the path of a socket.
