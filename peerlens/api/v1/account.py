from rest_framework import serializers

from peerlens.api.operations import ANY_ACCOUNT, operation
from peerlens.api.tokens import revoke_token
from peerlens.models import ApiToken


class TokenSerializer(serializers.ModelSerializer):
    email = serializers.CharField(source="account.email")
    creates_venues = serializers.BooleanField(source="account.creates_venues")

    class Meta:
        model = ApiToken
        fields = ["email", "creates_venues", "name", "read_only", "expires_at"]


@operation(ANY_ACCOUNT, TokenSerializer)
def get_token(token: ApiToken) -> ApiToken:
    """Say whose token this is"""
    return token


@operation(ANY_ACCOUNT)
def revoke_own_token(token: ApiToken) -> None:
    """Revoke this token

    Tokens are made only on the site or the command line, so a stolen one cannot make another.
    """
    revoke_token(token)
