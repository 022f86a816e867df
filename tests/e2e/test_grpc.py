"""What etcd's JSON gateway cannot serve: a common name as the login, and a client port with gRPC alone."""

import json

import pytest
from backups import is_sound, save
from harness import PASSWORD, EtcdError, FakeServer, etcd_tool, http_reply
from harness.disasters import lose_disks, wait_recovered


def succeeds(member, *arguments):
    """Repeats a command, since a loaded machine may make any member miss a deadline."""

    def attempt():
        result = member.run(*arguments)
        assert result.returncode == 0, result
        return result

    return member.cluster.wait(attempt, f"{arguments} on {member}", interval=0.3)


def healthy_ids(member, *arguments):
    status = json.loads(succeeds(member, "status", "--json", *arguments).stdout)
    assert status["voters"] == member.cluster.size, status
    return {entry["id"] for entry in status["members"]}


def etcdctl(member, *arguments):
    """The harness's own client needs the gateway."""
    tls = member.cluster.tls
    command = [etcd_tool(member.line, "etcdctl"), "--endpoints", member.client_url, "--command-timeout=30s"]
    result = member.run(command=[*command, *(["--cacert", tls.authority.cert] if tls else []), *arguments])
    assert result.returncode == 0, result
    return result.stdout


@pytest.mark.lines(since="3.4")  # before that, the harness's own login does not last through these steps
def test_a_common_name_is_the_login_of_every_command(loopback, line):
    cluster = loopback(3, tls="named", restart=True).up()
    cluster.enable_auth()
    assert "auth" not in cluster[0].globals["etcd"]
    writer = cluster.writer()
    first, second, third = cluster

    third.recreate(lose_disk=True)
    old_id = cluster.wait_whole()
    assert healthy_ids(first) == healthy_ids(first, "--endpoint", second.client_url)
    succeeds(third, "ready")
    succeeds(third, "alive")
    succeeds(third, "defrag", "--compact")
    succeeds(cluster.leader(), "reconcile", "--once")
    assert is_sound(save(third, cluster.dir / "store").read_bytes())

    succeeds(second, "rejoin")
    cluster.wait(second.set_aside, f"{second} to set its data aside")
    cluster.wait_whole()

    succeeds(third, "leave")
    third.delete()
    cluster.resize(2)
    succeeds(first, "remove", third.name)
    cluster.wait_whole()
    writer.verify()

    lose_disks([second], first)
    succeeds(first, "recover")
    first.wait_log("it is the new cluster")
    wait_recovered(cluster, old_id)
    succeeds(first, "remove", second.name)
    second.delete()
    cluster.wait_whole([first])


def test_a_common_name_without_the_root_role_needs_the_password(loopback):
    cluster = loopback(1, tls="named", auth=True).up()
    cluster.enable_auth()
    first, store = cluster[0], cluster.dir / "store"
    first.client.call("auth/role/add", {"name": "reader"})
    first.client.call("auth/role/grant", {"name": "reader", "perm": {"key": "AA==", "range_end": "AA=="}})
    first.client.call("auth/user/add", {"name": "app", "password": "unused"}, timeout=30)
    first.client.call("auth/user/grant", {"user": "app", "role": "reader"})

    cluster.configure(tls=cluster.tls.settings_of("app"), auth=None)
    refused = first.run("snapshot", store, "--timeout=2")
    assert refused.returncode == 1 and "common name, must name a user with the root role" in refused.stderr, refused

    del cluster.settings["auth"]
    assert is_sound(save(first, store).read_bytes())
    cluster.resize(2)
    cluster.up()


@pytest.mark.lines(since="3.2")
def test_reconcile_switches_auth_on_for_a_common_name(loopback, line):
    cluster = loopback(1, tls="named")
    cluster.configure(tls=cluster.tls.settings_of("operator"), auth={"enable": True})
    member = cluster.up()[0]
    first, again = (member.run("reconcile", "--once", "--timeout=60") for _ in range(2))
    assert first.returncode == 0 and "switched auth on" in first.stderr, first
    assert again.returncode == 0 and "switched auth on" not in again.stderr, again
    with pytest.raises(EtcdError, match="user name|permission denied"):
        member.client.put("key", "without a login")
    for user in ("root", "operator"):
        with pytest.raises(EtcdError, match="authentication failed"):
            member.client.call("auth/authenticate", {"name": user, "password": ""}, timeout=30)
    assert is_sound(save(member, cluster.dir / "store").read_bytes())


@pytest.mark.lines(since="3.5")
@pytest.mark.parametrize("case", ["HTTP elsewhere", "HTTP elsewhere, TLS and a password", "no gateway, no host"])
def test_a_client_port_that_serves_only_grpc(loopback, line, case):
    secure = "TLS" in case
    cluster = loopback(2, tls="service" if secure else None, auth=secure)
    for member in cluster:
        elsewhere = {"listen-client-http-urls": f"{cluster.scheme}://127.0.0.1:{cluster.reserve_port()}"}
        closed = {"enable-grpc-gateway": False, "host-whitelist": "etcd.example", "max-concurrent-streams": 1}
        member.settings = {"additional_arguments": elsewhere if "elsewhere" in case else closed}
    first, second = cluster
    cluster.start()
    old_ids = healthy_ids(first)
    etcdctl(first, "put", "key", "kept")
    if secure:
        etcdctl(first, "user", "add", "root", f"--new-user-password={PASSWORD}")
        etcdctl(first, "auth", "enable")

    cluster.resize(3)
    cluster[2].settings = {"additional_arguments": {"enable-grpc-gateway": False}}
    cluster[2].start()
    succeeds(cluster[2], "ready")
    second.recreate(lose_disk=True)
    succeeds(second, "ready")
    assert len(healthy_ids(first, "--endpoint", first.client_url) & old_ids) == 1
    assert etcdctl(second, "get", "key", *([f"--user=root:{PASSWORD}"] if secure else [])) == "key\nkept\n"
    succeeds(second, "alive")
    succeeds(second, "defrag", "--compact")
    assert b"kept" in save(second, cluster.dir / "store").read_bytes()

    second.kill()
    cluster[2].kill()
    cluster.wait(lambda: "no leader" in first.run("ready").stdout, f"{first} to be unready", interval=0.3)


@pytest.mark.lines(since="3.3")
def test_a_join_through_a_proxy_that_knows_only_http_1(loopback, line):
    cluster = loopback(1)
    first, port = cluster[0], cluster.reserve_port()

    def forward(request):
        if request.method == "PRI":
            return http_reply(400)
        reply = first.client.request(request.method, request.path, request.body, timeout=10)
        return http_reply(reply.status, reply.body)

    proxy = FakeServer(cluster, first.listen(port), forward)
    first.settings = {"additional_arguments": {"advertise-client-urls": f"http://127.0.0.1:{port}"}}
    cluster.up().resize(2)
    cluster.up()
    assert any(request.path.endswith("/member/add") for request in proxy.requests)


@pytest.mark.lines(since="3.2", until="3.2")
def test_a_lost_disk_heals_without_the_v2_api(loopback, line):
    cluster = loopback(3)
    cluster.configure(additional_arguments={"enable-v2": False})
    cluster.up()[2].recreate(lose_disk=True)
    cluster.wait_whole()
    assert len(healthy_ids(cluster[0], "--endpoint", cluster[1].client_url)) == 3
