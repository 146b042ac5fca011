"""MTurk's requester API through boto3."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from defusedxml import ElementTree

from crowd.channels.calls import Refused, Throttled, Unclear, redact, with_retries

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
MASTERS = "2F1QJWKUDD8XADTFD2Q0G6UTO95ALH"
THRESHOLDS = {"min_approval": "000000000000000000L0", "min_approved": "00000000000000000040"}
LOCALE = "00000000000000000071"
CLOSURE = (
    "Amazon closed Mechanical Turk for good on 30 September 2026, so nothing was sent to it. "
    "Use Prolific, an open link or your own committee, or unset PEERLENS_MTURK_ENDPOINT "
    "to rehearse on the practice marketplace."
)


class MTurkClient:
    def __init__(self, endpoint: str, key_id: str, secret: str, timeout: float) -> None:
        refuse_amazon(endpoint)
        self._secrets = [key_id, secret]
        self._client = _boto_client(endpoint, key_id, secret, timeout)

    def call(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """Every call that changes something carries a token or fails on a repeat, so all are repeatable."""
        return with_retries(lambda: self._once(operation, parameters))

    def pages(self, operation: str, name: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        """Every entry of a list. boto3's paginators would start again from the top after one failed page."""
        while True:
            page = self.call(operation, MaxResults=100, **parameters)
            yield from page.get(name, [])
            if "NextToken" not in page:
                return
            parameters["NextToken"] = page["NextToken"]

    def _once(self, operation: str, parameters: dict[str, Any]) -> dict[str, Any]:
        from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

        try:
            return getattr(self._client, operation)(**parameters)
        except ClientError as error:
            kind = error.response["Error"].get("Code", "")
            message = redact(self._secrets, f"MTurk says: {error.response['Error'].get('Message') or kind}")
            if kind == "ThrottlingException":
                raise Throttled(message) from None
            if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise Unclear(message) from None
            raise Refused(message, str(error.response.get("TurkErrorCode", kind))) from None
        except ParamValidationError as error:
            raise Refused(str(error)) from None
        except BotoCoreError as error:
            endpoint = self._client.meta.endpoint_url
            raise Unclear(f"No answer from {endpoint} ({type(error).__name__}).") from None


def refuse_amazon(endpoint: str) -> None:
    host = urlsplit(endpoint).hostname or ""
    if host.startswith("mturk-requester") and host.endswith((".amazonaws.com", ".api.aws")):
        raise Refused(CLOSURE)


@lru_cache(maxsize=4)
def _boto_client(endpoint: str, key_id: str, secret: str, timeout: float) -> Any:
    # Imported here because it takes a third of a second, which most commands need not pay.
    import boto3
    from botocore.config import Config

    config = Config(
        connect_timeout=timeout,
        read_timeout=timeout,
        retries={"total_max_attempts": 1},
        proxies={} if urlsplit(endpoint).hostname in ("127.0.0.1", "localhost") else None,
    )
    session = boto3.Session(aws_access_key_id=key_id, aws_secret_access_key=secret, region_name="us-east-1")
    return session.client("mturk", endpoint_url=endpoint, config=config)


def external_question(url: str) -> str:
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


def requirements(wanted: dict[str, Any]) -> list[dict[str, Any]]:
    rules: dict[str, dict[str, Any]] = {
        type_id: {"Comparator": "GreaterThanOrEqualTo", "IntegerValues": [wanted[name]]}
        for name, type_id in THRESHOLDS.items()
        if wanted.get(name)
    }
    if wanted.get("masters"):
        rules[MASTERS] = {"Comparator": "Exists"}
    if countries := wanted.get("countries"):
        rules[LOCALE] = {"Comparator": "In", "LocaleValues": [{"Country": code} for code in countries]}
    for type_id in wanted.get("custom", []):
        rules[type_id] = {"Comparator": "Exists"}
    # Those who do not qualify cannot even preview, and so never learn a HIT's address.
    guarded = {"ActionsGuarded": "DiscoverPreviewAndAccept"}
    return [{"QualificationTypeId": type_id, **rule, **guarded} for type_id, rule in rules.items()]


def read_answers(xml: str) -> dict[str, str]:
    """The fields of a handed-in form. Workers control them, so anything unreadable is simply no answer."""
    try:
        answers = ElementTree.fromstring(xml.encode()).iterfind("{*}Answer")
    except (ElementTree.ParseError, ValueError):
        return {}
    return {each.findtext("{*}QuestionIdentifier", ""): each.findtext("{*}FreeText", "") for each in answers}
