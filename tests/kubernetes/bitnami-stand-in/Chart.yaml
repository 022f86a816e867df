apiVersion: v2
name: etcd
description: The names, labels, Secrets and disk layout of a release of Bitnami's chart, on the stock image
version: 0.0.0
