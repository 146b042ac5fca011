from tests.support.factories import make_member, make_paper, relate
from venues.models import Mail
from venues.outbox import queue_mail


def test_a_chair_lists_retries_and_dismisses_mail_but_not_that_of_a_conflict(chair, venue):
    member, paper = make_member(venue, name="Ada"), make_paper(venue)
    relate(chair.member, paper)
    shown, hidden = (
        queue_mail(member, "Secret subject", "venues/link_mail.txt", {}, purpose="A test", paper=about)
        for about in (None, paper)
    )
    Mail.objects.update(state="failed", problem="550 No such user")

    (row,) = chair.rows("mail/", q="ada")
    assert (row["id"], row["problem"]) == (shown.pk, "550 No such user") and "Secret" not in str(row)
    assert chair.rows("mail/", state="sent") == []
    chair.call("post", "mail/dismiss/", {"id": hidden.pk}, status=404)
    assert chair.post("mail/retry/") == {"count": 1}
    assert "has failed" in str(chair.call("post", "mail/dismiss/", {"id": shown.pk}, status=409))

    Mail.objects.update(state="failed")
    chair.post("mail/dismiss/", id=shown.pk)
    assert chair.rows("mail/") == []
