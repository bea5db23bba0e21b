"""The publishes that the broker has not yet confirmed, which aiormq has no public way to reach.

Its `channel.confirmations` maps each one's delivery tag to the future that the publisher awaits,
oldest first. An entry stays until the broker answers, even if we have failed its future.
"""

from aiormq import Channel


def oldest_unconfirmed(channel: Channel) -> int | None:
    """The delivery tag of the publish that has waited longest, or None if all are confirmed."""
    return next(iter(channel.confirmations), None)


def fail_unconfirmed(channel: Channel, error_type: type[Exception]) -> None:
    """Make every waiting publish raise. The broker may still deliver those messages."""
    for confirm in channel.confirmations.values():
        if not confirm.done():
            confirm.set_exception(error_type())
