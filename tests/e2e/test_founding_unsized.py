"""With no wanted size in the settings, ordinal 0 founds alone once nothing has answered for `founding_wait`."""

import pytest

UNSIZED = {"replicas": None, "founding_wait": 1}


def test_pods_started_in_order_make_one_cluster_and_heal(pods, line):
    cluster = pods(3, settings=UNSIZED)
    cluster[0].start()
    cluster_id = cluster.wait_whole([cluster[0]])
    cluster[0].wait_log("replicas")
    writer = cluster.writer()
    for size in (2, 3):
        cluster[size - 1].start()
        cluster.wait_whole(cluster.members[:size])
    cluster[0].recreate(lose_disk=True)
    assert cluster.wait_whole() == cluster_id
    writer.verify()


def test_only_ordinal_0_founds(pods):
    cluster = pods(2, settings=UNSIZED)
    cluster[1].start()
    cluster.keep_waiting([cluster[1]])
    cluster.up()


def test_founding_wait_is_kept(pods):
    cluster = pods(1, settings=UNSIZED | {"founding_wait": 3600})
    cluster.start()
    cluster.keep_waiting(cluster.members)


@pytest.mark.parametrize("silent", ["a pod", "dns"])
def test_silence_is_not_absence(pods, silent):
    cluster = pods(2, settings=UNSIZED)
    cluster[1].create()
    if silent == "dns":
        cluster.dns.silence()
    else:
        cluster.network.partition([cluster[0]])
    cluster[0].start()
    cluster.keep_waiting([cluster[0]], seconds=6)
