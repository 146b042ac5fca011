from rest_framework import serializers

from desk.advice import drafts
from desk.advice.remarks import WORDING
from peerlens.api.fields import Input, Number, texts
from peerlens.api.operations import COMMITTEE, operation
from venues.access import Viewer


class Draft(Input):
    text = serializers.CharField(max_length=drafts.MAX_CHARACTERS)
    score = Number(default=None, allow_null=True, help_text="A value of the venue's scale.")


class RemarkSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=f"One of {', '.join(WORDING)}.")
    reason = serializers.CharField()
    quote = serializers.CharField()
    advice = serializers.CharField(help_text="How to improve.")


class DraftAdviceSerializer(serializers.Serializer):
    findings = RemarkSerializer(many=True)
    not_read = serializers.CharField(help_text="Why the draft was not checked. Empty if it was.")
    reads_like = texts(help_text="The score that the text suggests, or the two ends of a range.")


@operation(COMMITTEE, DraftAdviceSerializer, takes=Draft)
def check_draft(viewer: Viewer, text: str, score: float | None) -> drafts.DraftAdvice:
    """Get a model's advice on a draft of a review

    The draft is not kept, and the chairs do not learn that you asked.
    """
    return drafts.check_members_draft(viewer, text, score)
