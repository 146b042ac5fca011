import socket

from tests.support.needs import ROOT


def test_without_a_network_assess_says_so_and_carries_on(site, tmp_path):
    site.run("import", "example", ROOT / "examples" / "reviews.csv", "--accept-from", 6)
    with socket.socket() as hub:  # Bound but not listening, so every connection is refused.
        hub.bind(("127.0.0.1", 0))
        site.env |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        done = site.run("assess", "example")
    assert "no network" in done.stderr
    assert "Retrying" not in done.stderr
    assert "Assessed from the scores and counted features" in done.stdout
