"""What a StatefulSet's rolling update does to each pod."""

import signal


def replace(member, writer, lose_disk=False, **changes):
    """One step of a roll: the member stops, has its attributes changed, and is ready before the next one's turn."""
    member.delete(signal.SIGTERM)
    writer.wait_progress()  # the others have a quorum without it
    if lose_disk:
        member.lose_disk()
    vars(member).update(changes)
    member.start()
    member.cluster.wait(lambda: member.run("ready").returncode == 0, f"{member} to be ready", interval=0.5)
