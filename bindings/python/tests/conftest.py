import postroad
import pytest


@pytest.fixture(scope="session")
def hybrid(tmp_path_factory):
    """A PKI, and a folder with two of its tickets."""
    folder = tmp_path_factory.mktemp("hybrid")
    pki = postroad.Pki.create(folder / "pki", "hybrid:ml-dsa-44")
    pki.issue_tickets(folder / "tickets", 2)
    return pki, folder / "tickets"
