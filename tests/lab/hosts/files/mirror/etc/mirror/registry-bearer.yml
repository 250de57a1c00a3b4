---
version: 0.1
storage:
  filesystem: {rootdirectory: /srv/registry}
  maintenance:
    readonly: {enabled: true}
http:
  addr: :5444
  tls: {certificate: /etc/mirror/server.crt, key: /etc/mirror/server.key}
auth:
  token:
    realm: https://mirror.lab:5001/token
    service: mirror
    issuer: lab
    rootcertbundle: /etc/mirror/tokens.crt
middleware:
  storage:
    - name: redirect
      options: {baseurl: "https://blobs.lab:5445"}
