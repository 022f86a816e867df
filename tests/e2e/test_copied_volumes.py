"""A pod never runs on another wanted member's data."""

import pytest
from harness import entrypoint
from harness.volumes import as_format_1, copy_volume, stored_data, swap_volumes
from reports import codes, run_as_printed, suggested, when


def has_run_as_etcd_on_data(pod):
    return any("exec etcd on its data" in start.stderr for start in pod.starts)


@pytest.mark.lines("3.3")
def test_a_copy_of_the_leaders_disk_is_set_aside_and_its_pod_joins(pods, line):
    cluster = pods(3, restart=True).up()
    ids, writer, leader, copy = cluster.ids(), cluster.writer(), cluster.leader(), cluster[3]
    copy_volume(leader, copy)
    cluster.resize(4)

    cluster.up()

    assert not has_run_as_etcd_on_data(copy)
    assert len(copy.set_aside()) == 1
    assert ids < cluster.ids()
    assert [entry.peer_urls for entry in copy.client.entries() if entry.name == leader.name] == [[leader.peer_url]]
    writer.verify()


@pytest.mark.parametrize("fate", ["down", "cut off"])
def test_a_copy_waits_untouched_while_its_original_is(pods, fate):
    cluster = pods(3).up()
    writer, original, copy = cluster.writer(), cluster[1], cluster[3]
    member_id = original.member_id()
    if fate == "down":
        original.delete()
    else:
        cluster.network.partition([original], [copy])
    copy_volume(original, copy)
    as_format_1(copy)
    data = stored_data(copy)
    cluster.resize(4)

    copy.start()

    cluster.keep_waiting([copy], about=f"{copy.name}.*{member_id:x}.*{original.name}.*rejoin")
    assert stored_data(copy) == data
    cluster.network.heal()
    cluster.up()
    assert original.member_id() == member_id
    assert not has_run_as_etcd_on_data(copy)
    writer.verify()


def test_scaling_one_to_three_from_copies_that_start_first(pods):
    cluster = pods(1, restart=True).up()
    cluster_id, writer, copies = cluster.wait_whole(), cluster.writer(), [cluster[1], cluster[2]]
    cluster[0].delete()
    for copy in copies:
        copy_volume(cluster[0], copy)
    as_format_1(copies[1])
    cluster.resize(3)

    cluster.start(copies)
    cluster.keep_waiting(copies, about=cluster[0].name, seconds=2)
    cluster[0].start()

    assert cluster.wait_whole() == cluster_id
    assert not any(map(has_run_as_etcd_on_data, copies))
    writer.verify()


def test_of_copies_of_a_strangers_disk_the_first_keeps_it(pods):
    source = pods(1, service="old").up()
    source[0].client.put("key", "kept", timeout=30)
    source[0].delete()
    cluster = pods(2, restart=True)
    for pod in cluster:
        copy_volume(source[0], pod)

    cluster[1].start()
    cluster.keep_waiting([cluster[1]], about=f"may have a copy: {cluster[0].name}", seconds=1)
    cluster.up()

    assert [len(pod.set_aside()) for pod in cluster] == [0, 1]
    assert cluster[1].client.get("key") == "kept"


def test_a_copy_that_is_ahead_of_its_original_is_not_given_up(loopback):
    cluster = loopback(1).up()
    original, copy, older = cluster[0], cluster[1], cluster[2]
    original.stop()
    copy_volume(original, older)
    cluster.up()
    for number in range(20):
        original.client.put(f"key/{number}", "only in the copy", timeout=30)
    original.stop()
    copy_volume(original, copy)
    copy_volume(older, original)
    cluster.up()
    cluster.resize(2)

    copy.start()

    cluster.keep_waiting([copy], about="give each member its own back")
    assert not copy.set_aside()


def test_swapped_volumes_wait_until_they_are_swapped_back(pods):
    cluster = pods(3).up()
    ids, writer, witness, swapped = cluster.ids(), cluster.writer(), cluster[0], cluster.members[1:]
    for pod in swapped:
        pod.delete()
    swap_volumes(*swapped)
    as_format_1(swapped[0])
    data = [stored_data(pod) for pod in swapped]

    cluster.start(swapped)

    for pod, other in (swapped, swapped[::-1]):
        cluster.keep_waiting([pod], about=f"{pod.name}.*{other.name}.*give each member its own back", seconds=1)
        assert pod.run("rejoin").returncode == 1
    status = when(witness, lambda status: codes(status["problems"]).count("wrong_volume") == 2)
    assert f"such as {witness.name}" in swapped[0].run("status").stdout
    assert all("it waits with the data of member" in member["errors"][0] for member in status["members"][1:])
    assert [stored_data(pod) for pod in swapped] == data

    for pod in swapped:
        pod.delete()
    swap_volumes(*swapped)
    cluster.up()
    assert cluster.ids() == ids
    writer.verify()


def test_swapped_volumes_can_be_given_up_where_the_others_have_a_quorum(pods):
    cluster = pods(5, restart=True).up()
    writer, swapped = cluster.writer(), cluster.members[3:]
    for pod in swapped:
        pod.delete()
    swap_volumes(*swapped)
    cluster.start(swapped)
    writer.wait_progress()

    run_as_printed(swapped[0], suggested(swapped[0].wait_log("waiting: this disk of"), "rejoin"))
    cluster.wait(swapped[0].set_aside, "the first to give its data up")
    cluster.wait(lambda: swapped[1].run("rejoin").returncode == 0, "the second to give its data up", interval=0.5)

    cluster.wait_whole()
    writer.verify()


def test_status_tells_of_members_that_already_run_on_swapped_volumes(pods):
    cluster = pods(3).up()
    swapped = cluster.members[1:]
    for pod in swapped:
        pod.delete()
    swap_volumes(*swapped)
    for pod in swapped:
        pod.start(command=pod.bare_command())

    # One of the two may never hear from a leader, and so never tell its ID.
    status = when(cluster[0], lambda status: "wrong_volume" in codes(status["problems"]))
    assert "duplicate_member" not in codes(status["problems"])
    laptop = cluster[9]
    laptop.settings_text = "{}"
    result = laptop.run(command=[entrypoint(), "status", "--endpoint", cluster[0].client_url])
    assert result.returncode == 1 and "is unhealthy" in result.stdout, result


def test_status_ready_and_promote_notice_a_copy_that_already_runs(pods):
    cluster = pods(1).up()
    original, copy = cluster[0], cluster[1]
    copy_volume(original, copy)
    cluster.resize(2)
    copy.start(command=copy.bare_command())
    cluster.leader([copy])

    for pod in cluster:
        status = when(pod, lambda status: "duplicate_member" in codes(status["problems"]))
        assert all(one.peer_url in status["problems"][0]["message"] for one in cluster)
    assert copy.run("ready").returncode == 1
    assert f"also runs at {original.peer_url}" in copy.run("promote").stderr
    assert [entry["peerURLs"] for entry in copy.peer_list()] == [[original.peer_url]]


def test_a_member_keeps_its_data_when_another_is_given_its_old_address(loopback):
    cluster = loopback(3).up()
    mover, member_id = cluster[2], cluster[2].member_id()
    mover.stop()
    cluster[3].peer_port, mover.peer_port = mover.peer_port, cluster.reserve_port()
    cluster.resize(4)

    mover.start()

    mover.wait_log("promote: member .* is a voter")
    assert mover.member_id() == member_id


@pytest.mark.parametrize("command", ["rejoin", "recover --yes", "leave", "promote", "run --dry-run"])
def test_a_command_for_another_host_leaves_the_member_that_runs_here_alone(loopback, command):
    cluster = loopback(2).up()
    here, meant = cluster
    arguments = [meant.name if word == here.name else word for word in here.command(*command.split())]

    result = here.run(command=arguments)

    assert result.returncode == 1 and f"as {here.name}, not as {meant.name}" in result.stderr, result
    assert here.running and not list(here.data_dir.rglob("*.request"))
