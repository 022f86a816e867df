"""The pages that one follows after a mistake, typed as they are written."""

import json
import re

from namespace import wait
from page import Page


def test_undo_page(etcd, tmp_path):
    def keys():
        return {pair["key"]: pair.get("value") for pair in json.loads(etcd.etcdctl(*everything)).get("kvs", [])}

    everything = ["get", "/app/", "--prefix", "--write-out=json"]
    etcd.install()
    for key, value in {"/app/config": 'two\nlines, "quoted" $HOME\n', "/app/a b": "é", "/app/empty": ""}.items():
        etcd.etcdctl("put", key, value)
    before = keys()
    etcd.etcdctl("del", "/app/", "--prefix")
    assert len(before) == 3 and not keys()

    page = Page("undo.md", etcd.namespace, tmp_path)
    with page.started("etcdctl watch") as watch:
        deleted_at = next(int(line.split()[0]) for line in watch.stdout if "DELETE" in line)
    page.filled_in["4801"] = str(deleted_at - 1)
    assert "/app/a b\né\n" in page.type("> before.json", "@base64d' before.json")
    page.type("while read")
    assert keys() == before


def test_restore_page(etcd, tmp_path):
    def restart_on_other_volumes(what):
        page.type("--replicas=0")
        etcd.check(what, keys=keys)
        return etcd.cluster_id(), "made" in etcd.etcdctl("get", "mistake")

    etcd.install_with_snapshots()
    etcd.start_writer()
    old_id, keys = etcd.cluster_id(), etcd.writer.acknowledged()
    etcd.namespace.run_cron_job("etcd-snapshot")
    etcd.etcdctl("put", "mistake", "made")
    etcd.namespace.run_cron_job("etcd-snapshot")

    page = Page("restore.md", etcd.namespace, tmp_path)
    page.filled_in["busybox"] = etcd.images.busybox
    older, _ = sorted(set(re.findall(r"etcd-\S+\.db", page.type("kubectl run"))))
    page.filled_in["s3://backups/etcd/FILE"] = f"/snapshots/{older}"
    assert older in page.type("restore.enabled=true")

    table = page.type("volumes=", '"Retain"', "kubectl get pv $volumes")
    retained = [line.split()[0] for line in table.splitlines() if " Retain " in line]
    page.filled_in["$volumes"] = " ".join(retained)
    try:
        assert len(retained) == 3
        new_id, has_mistake = restart_on_other_volumes("going back to a named snapshot")
        assert new_id != old_id and not has_mistake
        assert "restored" in page.type("kubectl logs")
        wait(lambda: page.type("etcd-entrypoint status"), "status to be healthy")

        page.type("claimRef")
        assert restart_on_other_volumes("returning to the old volumes") == (old_id, True)
    finally:
        page.type('"Delete"')
    page.type("--reuse-values --set restore.snapshot=")
    etcd.check("unsetting the file", keys=keys)
