from django.utils.module_loading import import_string

from crowd.channels.base import Channel
from crowd.models import Batch
from jobs.errors import UserError

# Named by path, so that a channel's module may use the rest of the app.
CHANNELS = {
    "peers": "crowd.peers.channel.Peers",
    "prolific": "crowd.channels.prolific.Prolific",
    "link": "crowd.channels.link.OpenLink",
    "mturk": "crowd.channels.mturk.MTurk",
    "model": "crowd.model_grader.channel.ModelGrader",
}


def channel_class(name: str) -> type[Channel]:
    if name not in CHANNELS:
        raise UserError(f"There is no channel called {name!r}. Choose from {', '.join(CHANNELS)}.")
    return import_string(CHANNELS[name])


def channel_of(batch: Batch) -> Channel:
    return channel_class(batch.channel)(batch)
