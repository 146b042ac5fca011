"""The one way by which mail leaves. `queueing` stores a message, and `sending` hands it to the server."""

from venues.outbox.queueing import Attachment, SignIn, queue_mail, queue_to_address, withdraw

__all__ = ["Attachment", "SignIn", "queue_mail", "queue_to_address", "withdraw"]
