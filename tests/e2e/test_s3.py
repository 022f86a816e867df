"""Snapshots and restores with a real S3 server, and with a fake one for the faults that it will not show."""

import signal

import pytest
from backups import fake_s3, fill, is_sound, lose_everything, name_of, save
from harness import http_reply, killed_at
from harness.s3 import KEY_ID, SECRET, S3Server, weed


@pytest.fixture(scope="module")
def s3():
    if not weed().exists():
        pytest.skip(f"SeaweedFS is not at {weed()}")
    with S3Server() as server:
        yield server


def test_a_large_snapshot_goes_there_and_back_in_little_memory(loopback, s3):
    cluster = loopback(1)
    cluster.env |= s3.tls_env
    member, path = cluster[0], s3.new_bucket() + "/a b+c/100% ü&<é>"
    cluster.configure(restore={"snapshot": f"s3://{path}/"})
    assert "first install" in cluster.up()[0].log
    fill(member, 40)
    member.client.put("key", "saved")
    peak = cluster.dir / "peak"
    saved = save(member, f"s3://{path}", wrapper=["time", "--format=%M", f"--output={peak}"])
    assert int(peak.read_text()) < 32 << 10
    content = s3.read(saved.removeprefix("s3://"))
    assert len(content) > 40 << 20
    assert is_sound(content)

    s3.write(f"{path}/{name_of('29990101T000000')}", content[: 8192 + 32])
    lose_everything(cluster)
    assert cluster.up()[0].client.get("key") == "saved"
    assert "SKIPPING" in member.log
    assert not list(member.data_dir.glob("*scratch*"))


def test_listings_of_several_pages(loopback, s3):
    cluster = loopback(1).up()
    cluster.env |= s3.env
    member, bucket = cluster[0], s3.new_bucket()
    others = [f"a-file-{number:04}" for number in range(1005)]  # a page has 1000, and these come first
    for name in others:
        s3.write(f"{bucket}/{name}", b"mine")
    saved = []
    for value in ("first", "second", "third"):
        member.client.put("key", value)
        saved.append(save(member, f"s3://{bucket}", "--keep=2"))
    assert [name for name in s3.names(bucket) if name != ".uploads"] == others + [
        location.rpartition("/")[2] for location in saved[1:]
    ]
    for location, value in [(f"s3://{bucket}", "third"), (saved[1], "second")]:
        lose_everything(cluster)
        cluster.configure(restore={"snapshot": location})
        assert cluster.up()[0].client.get("key") == value


def test_credentials_and_refusals(loopback, s3):
    cluster = loopback(1).up()
    member, store = cluster[0], f"s3://{s3.new_bucket()}/etcd"
    (aws := cluster.dir / ".aws").mkdir()
    (aws / "credentials").write_text(f"[backup]\r\naws_access_key_id = {KEY_ID}\r\naws_secret_access_key={SECRET}\r\n")
    cluster.env = {"AWS_ENDPOINT_URL": s3.url + "/", "HOME": str(cluster.dir), "AWS_PROFILE": "backup"}
    save(member, store)

    closed = f"http://127.0.0.1:{cluster.reserve_port()}"
    faults = [
        (store, {"AWS_SECRET_ACCESS_KEY": SECRET + "x"}, "SignatureDoesNotMatch"),
        (store, {"AWS_ENDPOINT_URL": s3.tls_env["AWS_ENDPOINT_URL"]}, "certificate"),
        (store, {"AWS_ENDPOINT_URL": closed}, "refused"),
        ("s3://no-such-bucket", {}, "NoSuchBucket"),
    ]
    for location, env, message in faults:
        cluster.env = s3.env | env
        result = member.run("snapshot", location)
        assert (result.returncode, message in result.stderr, SECRET in result.stderr) == (1, True, False), result
    lose_everything(cluster)
    for location, env, message in [*faults, (store + "/typo.db", {}, "no such file")]:
        cluster.env = s3.env | env
        cluster.configure(restore={"snapshot": location})
        member.start()
        cluster.keep_waiting([member], f"cannot restore .*{message}", seconds=0)
        member.kill()


def test_a_kill_at_every_request(loopback, s3, strace):
    cluster = loopback(1).up()
    cluster.env |= s3.env
    member, bucket = cluster[0], s3.new_bucket()
    newest = save(member, f"s3://{bucket}/etcd").rpartition("/")[2]
    for key in (f"etcd/{name_of()}", "etcd/not-ours"):
        s3.signed("POST", f"{bucket}/{key}?uploads=")
    for number in range(1, 100):
        result = member.run("snapshot", f"s3://{bucket}/etcd", "--keep=1", wrapper=killed_at("sendto", number))
        files = s3.names(f"{bucket}/etcd")
        assert files[-1] >= newest
        newest = files[-1]
        assert is_sound(s3.read(f"{bucket}/etcd/{newest}"))
        if result.returncode != -signal.SIGKILL:
            break
    assert (result.returncode, len(files)) == (0, 1), result
    uploads = s3.signed("GET", f"{bucket}?uploads=")
    assert "not-ours" in uploads
    assert name_of() not in uploads, "an abandoned upload is aborted"


def test_passing_faults_are_retried_and_a_failed_upload_prunes_nothing(loopback):
    cluster = loopback(1).up()
    old = name_of(cluster_id=cluster.wait_whole(), revision=1)
    page = f"<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>{old}</Key></Contents></ListBucketResult>"
    part_replies = [http_reply(503), http_reply(200, headers={"ETag": '"tag"'})]

    def answer(request):
        if request.method == "PUT":
            return part_replies.pop(0)
        if request.method == "POST" and "uploadId" in request.path:
            return http_reply(200, b"<Error><Code>InternalError</Code><Message>Sorry</Message></Error>")
        return http_reply(200, b"<UploadId>id/1</UploadId>" if request.method == "POST" else page.encode())

    server = fake_s3(cluster, answer)
    cluster.env["AWS_SESSION_TOKEN"] = "session"
    result = cluster[0].run("snapshot", "s3://bucket", "--keep=1")
    assert (result.returncode, result.stdout, part_replies) == (1, "", [])
    assert "InternalError: Sorry" in result.stderr
    assert [r.path.partition("?")[2] for r in server.requests if r.method == "DELETE"] == ["uploadId=id%2F1"]
    assert all(request.headers["x-amz-security-token"] == "session" for request in server.requests)
